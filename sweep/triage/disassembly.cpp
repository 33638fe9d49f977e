#include "sweep/triage/disassembly.hpp"

#include <algorithm>

#include "repro/family/call_plan.hpp"
#include "repro/family/resolver.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

constexpr int64_t lines_each_side = 6;

struct RanCode {
  std::string image;
  uint64_t begin = 0;  ///< Where to start, since a library's code object can be very long.
};

/// Empty when the file is no longer the one that ran.
RanCode code_of(const Record& record, uint64_t pc) {
  const auto source = open_source(record.c);
  Resolver resolver(record.c, *source, nominal_chip(record.kernel.arch));
  for (const KernelFile* file : source->files_of(record.c, record.kernel.arch)) {
    const Kernel& kernel = resolver.kernel_in(*file);
    if (kernel.identity().sha256 != record.kernel.sha256) continue;
    const Problem problem = resolve(record.c, kernel, resolver.chip(),
                                    {record.call.value_or(0), record.call.value_or(0) + 1});
    for (const PlannedLaunch& each :
         plan_call(problem, record.call.value_or(0), kernel, resolver.chip()).launches) {
      if (each.launch.symbol != record.kernel.symbol) continue;
      const KernelInfo& info = *each.kernel.info;
      const bool is_within = info.code_begin <= pc && pc < info.code_end;
      return {std::string(each.kernel.binary->image()), is_within ? info.code_begin : 0};
    }
  }
  return {};
}

/// The plain name may be a release too old for the target.
std::vector<std::string> disassemblers() {
  const char* rocm = std::getenv("ROCM_PATH");
  std::vector<std::string> names{"llvm-objdump", fmt::format("{}/llvm/bin/llvm-objdump",
                                                             rocm != nullptr ? rocm : "/opt/rocm")};
  for (int release = 30; release >= 17; --release) {
    names.push_back(fmt::format("llvm-objdump-{}", release));
  }
  std::erase_if(names, [](const std::string& name) { return !find_program(name); });
  return names;
}

struct Listed {
  uint64_t address;
  std::string instruction;
  std::string source_line;
};

/// An instruction is "TEXT  // ADDRESS: ENCODING". A line "; FILE:LINE" holds for those after it.
std::vector<Listed> instructions_in(const std::string& listing) {
  std::vector<Listed> instructions;
  std::string source_line;
  for (const std::string& line : split(listing, "\n")) {
    const size_t comment = line.find("// ");
    if (line.starts_with("; ")) {
      if (regex_matches(":[0-9]+$", line)) source_line = line.ends_with(":0") ? "" : line.substr(2);
    } else if (comment != std::string::npos) {
      instructions.push_back({std::strtoull(line.c_str() + comment + 3, nullptr, 16),
                              std::string(trim(line.substr(0, comment))), source_line});
    }
  }
  return instructions;
}

Disassembly excerpt(const std::vector<Listed>& lines, uint64_t pc) {
  const auto at = std::ranges::find(lines, pc, &Listed::address);
  if (at == lines.end() || at->instruction.starts_with('.')) return {};
  Disassembly found{.source_line = at->source_line};
  for (auto line = at - std::min(at - lines.begin(), lines_each_side);
       line != lines.end() && line - at <= lines_each_side; ++line) {
    found.text +=
        fmt::format("{} {:#x}  {}\n", line == at ? "=>" : "  ", line->address, line->instruction);
  }
  return found;
}

std::string pc_in(const Record& record) {
  if (record.fault && !record.fault->pc.empty()) return record.fault->pc;
  return record.mismatch && record.mismatch->store ? record.mismatch->store->pc : "";
}

}  // namespace

Disassembly disassembly_around_fault(const Record& record) {
  if (pc_in(record).empty()) return {};
  if (record.device.kind == DeviceKind::host)
    return {.why_none = "only AMD's code is disassembled"};
  const uint64_t pc = std::strtoull(pc_in(record).c_str(), nullptr, 16);
  try {
    const RanCode code = code_of(record, pc);
    if (code.image.empty()) return {.why_none = "the binary has changed since it ran"};
    for (const std::string& program : disassemblers()) {
      const auto listing =
          run_process({program, "-d", "--line-numbers", "--mcpu=" + record.kernel.arch,
                       fmt::format("--start-address={}", code.begin),
                       fmt::format("--stop-address={}", pc + 16 * lines_each_side), "-"},
                      code.image);
      if (listing.exit_code != 0 || listing.err.find("not a recognized") != std::string::npos)
        continue;
      Disassembly found = excerpt(instructions_in(listing.out), pc);
      if (!found.text.empty()) return found;
    }
  } catch (const Error& error) {
    return {.why_none = error.what()};
  }
  return {.why_none = fmt::format("no llvm-objdump that knows {} is on PATH or in ROCM_PATH",
                                  record.kernel.arch)};
}

}  // namespace pa::sweep
