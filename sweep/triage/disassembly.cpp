#include "sweep/triage/disassembly.hpp"

#include <algorithm>

#include "repro/source/source.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

constexpr int64_t lines_each_side = 6;

/// Empty when the file is no longer the one that ran.
std::string binary_of(const Record& record) {
  const auto source = open_source(record.c);
  const std::string& arch = record.kernel.arch;
  for (const KernelFile* file : source->files_of(record.c, arch)) {
    if (file->identity_on(arch).sha256 == record.kernel.sha256) return file->binary_for(arch).image;
  }
  return "";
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

/// A line of the listing is "INSTRUCTION  // ADDRESS: ENCODING".
std::string excerpt(const std::string& listing, uint64_t pc) {
  std::vector<std::pair<uint64_t, std::string>> lines;
  for (const std::string& line : split(listing, "\n")) {
    const size_t comment = line.find("// ");
    if (comment == std::string::npos) continue;
    lines.emplace_back(std::strtoull(line.c_str() + comment + 3, nullptr, 16),
                       trim(line.substr(0, comment)));
  }
  const auto at = std::ranges::find(lines, pc, [](const auto& line) { return line.first; });
  if (at == lines.end() || at->second.starts_with('.')) return "";
  std::string text;
  for (auto line = at - std::min(at - lines.begin(), lines_each_side);
       line != lines.end() && line - at <= lines_each_side; ++line) {
    text += fmt::format("{} {:#x}  {}\n", line == at ? "=>" : "  ", line->first, line->second);
  }
  return text;
}

}  // namespace

std::string disassembly_around_fault(const Record& record) {
  if (!record.fault || record.fault->pc.empty()) return "";
  const uint64_t pc = std::strtoull(record.fault->pc.c_str(), nullptr, 16);
  try {
    const std::string binary = binary_of(record);
    if (binary.empty()) return "";
    for (const std::string& program : disassemblers()) {
      const auto listing =
          run_process({program, "-d", "--mcpu=" + record.kernel.arch, "-"}, binary);
      if (listing.exit_code != 0 || listing.err.find("not a recognized") != std::string::npos)
        continue;
      if (std::string text = excerpt(listing.out, pc); !text.empty()) return text;
    }
  } catch (const Error& error) {
    log::debug("no disassembly: {}", error.what());
  }
  return "";
}

}  // namespace pa::sweep
