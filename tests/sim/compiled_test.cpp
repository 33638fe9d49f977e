// What two releases of clang emit, at each optimisation level, against the same source on the host.
#include <random>

#include "repro/device/sim_module.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/sim/harness.hpp"
#include "tests/sim/programs/programs.hpp"

namespace pa::test {
namespace {

using programs::Input;
using programs::u64;

constexpr uint32_t workgroups = 4;

struct HipProgram {
  const char* name;
  u64 (*on_host)(const Input*, unsigned);
};

#define PA_ROW(name) {"run_" #name, programs::name},
constexpr HipProgram all_programs[] = {PA_PROGRAMS(PA_ROW)};

/// Random bits, floats of ordinary size, and the values at which arithmetic has its corners.
std::vector<Input> make_inputs() {
  constexpr uint32_t corners[] = {0,          1,          0x80000000, 0xffffffff, 0x7fffffff,
                                  0x7f800000, 0xff800000, 0x7fc00000, 0x00400000, 0x00800000,
                                  0x7f7fffff, 0x3f800000, 0x7ff00000, 0x00100000, 0x7fefffff,
                                  0x7c00fc00, 0x00018000};
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same inputs each time.
  const auto word = [&]() -> u64 {
    const u64 bits = random();
    const u64 choices[] = {bits, bits, (bits & 0x81ffffff) | 0x40000000, bits % 300,
                           corners[bits % std::size(corners)]};
    return choices[random() % std::size(choices)];
  };
  std::vector<Input> inputs(size_t{workgroups} * programs::threads);
  for (Input& input : inputs) {
    for (u64* value : {&input.a, &input.b, &input.c}) {
      *value = word() << 32;
      *value |= word();
    }
  }
  return inputs;
}

class Compiled : public testing::TestWithParam<const char*> {};

TEST_P(Compiled, MatchesTheHost) {
  std::vector<std::string> command = split(GetParam(), " ");
  if (!find_program(command[0])) GTEST_SKIP() << command[0] << " is not installed";
  const TempDir dir;
  command.insert(
      command.end(),
      {"-x", "hip", "-std=c++20", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc",
       "-nogpulib", "-ffp-contract=off", PA_PROGRAMS_SOURCE, "-o", dir / "programs.co"});
  const ProcessResult compiler = run_process(command);
  ASSERT_EQ(compiler.exit_code, 0) << compiler.err;
  const SimModule module(bytes_of(read_file(dir / "programs.co")));
  EXPECT_EQ(module.program().missing_instructions(), std::vector<std::string>{});

  std::vector<Input> inputs = make_inputs();
  std::vector<Input> host_inputs = inputs;
  std::vector<u64> out(inputs.size());
  const sim::Region memory[] = {{"in", in_address, std::as_writable_bytes(std::span(inputs))},
                                {"out", out_address, std::as_writable_bytes(std::span(out))}};
  const uint64_t arguments[] = {in_address, out_address};
  for (const HipProgram& program : all_programs) {
    const Outcome outcome{
        module.launch(program.name,
                      {.grid = {workgroups, 1, 1},
                       .block = {programs::threads, 1, 1},
                       .arguments = std::as_bytes(std::span(arguments))},
                      memory,
                      {.instruction_budget = 10'000'000,
                       .poison_seed = 1,
                       .checks = {sim::all_checks.begin(), sim::all_checks.end()}})};
    EXPECT_EQ(outcome.report(), "finished") << program.name;
    for (uint32_t i = 0; i < out.size(); ++i) {
      const Input input = host_inputs[i];
      const uint32_t thread = i % programs::threads;
      if (out[i] == program.on_host(&host_inputs[i - thread], thread)) continue;
      ADD_FAILURE() << fmt::format("{} differs in thread {}: {:016x} {:016x} {:016x}", program.name,
                                   i, input.a, input.b, input.c);
      break;
    }
  }
}

std::string test_name(const testing::TestParamInfo<const char*>& info) {
  return join(split(info.param, " +-="), "_");
}

INSTANTIATE_TEST_SUITE_P(
    By, Compiled,
    testing::Values("clang++-22 --offload-arch=gfx950 -O0", "clang++-22 --offload-arch=gfx950 -O1",
                    "clang++-22 --offload-arch=gfx950 -O2", "clang++-22 --offload-arch=gfx950 -O3",
                    "clang++-22 --offload-arch=gfx942 -O2 -mllvm -amdgpu-kernarg-preload-count=2",
                    "clang++-19 --offload-arch=gfx942 -O0", "clang++-19 --offload-arch=gfx942 -O1",
                    "clang++-19 --offload-arch=gfx942 -O2", "clang++-19 --offload-arch=gfx942 -O3"),
    test_name);

}  // namespace
}  // namespace pa::test
