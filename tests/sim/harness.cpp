#include "tests/sim/harness.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/process.hpp"

namespace pa::test {
namespace {

constexpr size_t entry = 0x100;

std::string output_of(const std::vector<std::string>& command, std::string_view input) {
  const ProcessResult result = run_process(command, input);
  if (result.exit_code != 0) throw ToolError("{} failed: {}", command[0], result.err);
  return result.out;
}

}  // namespace

const char* name_of(sim::Target target) {
  return target == sim::Target::gfx942 ? "gfx942" : "gfx950";
}

std::string Outcome::report() const {
  constexpr const char* kinds[] = {
      "memory_fault", "illegal_instruction", "trap",    "out_of_budget",
      "check",        "unsupported",         "deadline"};
  if (!result.stop) return "finished";
  const sim::Stop& stop = *result.stop;
  const std::string_view kind =
      stop.check != nullptr ? stop.check->fault : kinds[static_cast<int>(stop.kind)];
  std::string text = fmt::format("{} at {:#x} {}, workgroup {}, wave {}", kind, stop.pc,
                                 stop.instruction, stop.workgroup[0], stop.wave);
  if (stop.lane) text += fmt::format(", lane {}", *stop.lane);
  if (stop.kind != sim::Stop::Kind::memory_fault) return text + ": " + stop.detail;
  return fmt::format("{}: {} of in{:+}", text, stop.is_write ? "write" : "read",
                     static_cast<int64_t>(stop.address - in_address));
}

sim::Image image_of(const Kernel& kernel, ByteView machine_code) {
  std::array<uint32_t, 16> descriptor{kernel.lds, kernel.scratch, 0, 0, entry};
  descriptor[12] = (kernel.flushes_denormals ? 0xcU : 0xfU) << 16 | 1 << 21;  // DX10_CLAMP too.
  descriptor[13] = 2 << 1 | 1 << 7;  // Two user SGPRs, then the workgroup's x.
  descriptor[14] = 1 << 3;           // Those two are the address of the arguments.
  Bytes bytes(entry + machine_code.size());
  std::memcpy(bytes.data(), descriptor.data(), sizeof descriptor);
  std::ranges::copy(machine_code, bytes.begin() + entry);
  return {kernel.target, bytes, sim::first_free_address, entry, bytes.size()};
}

Outcome run_bytes(const Kernel& kernel, ByteView machine_code) {
  Outcome outcome{.in = kernel.in, .out = Words(size_t{kernel.threads} * kernel.workgroups)};
  const sim::Region memory[] = {
      {"in", in_address, std::as_writable_bytes(std::span(outcome.in)), true},
      {"out", out_address, std::as_writable_bytes(std::span(outcome.out))}};
  const uint64_t arguments[] = {in_address, out_address};
  outcome.result = sim::run(sim::Program(image_of(kernel, machine_code)),
                            {.grid = {kernel.workgroups, 1, 1},
                             .block = {kernel.threads, 1, 1},
                             .arguments = std::as_bytes(std::span(arguments))},
                            memory, kernel.options);
  return outcome;
}

HostIsaLimit::HostIsaLimit(const char* limit) {
  if (const char* before = std::getenv("PA_SIM_ISA")) before_ = before;
  setenv("PA_SIM_ISA", limit, 1);
}

HostIsaLimit::~HostIsaLimit() { setenv("PA_SIM_ISA", before_.c_str(), 1); }

void WithLlvm::SetUp() {
  for (const char* tool : {"llvm-mc-22", "llvm-objcopy-22", "llvm-objdump-22"}) {
    if (!find_program(tool)) GTEST_SKIP() << tool << " is not installed";
  }
}

std::string WithLlvm::assemble_object(const std::string& text, sim::Target target) {
  return output_of({"llvm-mc-22", "-triple=amdgcn-amd-amdhsa",
                    std::string("-mcpu=") + name_of(target), "-filetype=obj", "-o", "-"},
                   text);
}

std::string WithLlvm::assemble(const std::string& text, sim::Target target) {
  return output_of({"llvm-objcopy-22", "-O", "binary", "-j", ".text", "-", "-"},
                   assemble_object(text, target));
}

Outcome WithLlvm::run(const Kernel& kernel) {
  constexpr const char* frame = R"(
      s_load_dwordx4 s[4:7], s[0:1], 0
      s_waitcnt lgkmcnt(0)
      {}
      s_mov_b64 exec, -1
      s_mul_i32 s2, s2, {}
      v_add_lshl_u32 v0, v0, s2, 2
      global_store_dword v0, v1, s[6:7]
      s_endpgm)";
  const std::string code =
      assemble(fmt::format(fmt::runtime(frame), kernel.code, kernel.threads), kernel.target);
  Outcome outcome = run_bytes(kernel, bytes_of(code));
  for (const char* isa : {"portable", "avx2"}) {
    const HostIsaLimit limit(isa);
    const Outcome again = run_bytes(kernel, bytes_of(code));
    EXPECT_EQ(again.report(), outcome.report()) << isa;
    if (!outcome.result.stop) {
      EXPECT_EQ(again.out, outcome.out) << isa;
    }
  }
  return outcome;
}

Words WithLlvm::lanes(const Kernel& kernel) {
  const Outcome outcome = run(kernel);
  EXPECT_EQ(outcome.report(), "finished") << kernel.code;
  return outcome.out;
}

}  // namespace pa::test
