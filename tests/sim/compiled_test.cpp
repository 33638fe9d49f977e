// What two releases of clang emit, at each optimisation level, against the same source on the host.
#include <algorithm>
#include <random>

#include "repro/device/sim_module.hpp"
#include "sim/decode/code.hpp"
#include "sim/hazard.hpp"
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

class Compiled : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const std::string compiler = split(GetParam(), " ")[0];
    if (!find_program(compiler)) GTEST_SKIP() << compiler << " is not installed";
  }

  /// `source` is a path within the project.
  static SimModule compile(const std::string& source) {
    std::vector<std::string> command = split(GetParam(), " ");
    const TempDir dir;
    command.insert(command.end(),
                   {"-x", "hip", "-std=c++20", "--cuda-device-only", "--no-gpu-bundle-output",
                    "-nogpuinc", "-nogpulib", "-ffp-contract=off", "-I", PA_SOURCE_DIR,
                    PA_SOURCE_DIR "/" + source, "-o", dir / "compiled.co"});
    const ProcessResult compiler = run_process(command);
    EXPECT_EQ(compiler.exit_code, 0) << compiler.err;
    return SimModule(bytes_of(read_file(dir / "compiled.co")));
  }

  static void expect_no_hazard(const SimModule& module) {
    const sim::Hazards hazards = sim::find_hazards(module.program());
    EXPECT_EQ(texts_of(hazards.found, &sim::Hazard::text), std::vector<std::string>{});
    EXPECT_EQ(hazards.passed_over, 0);
  }
};

TEST_P(Compiled, MatchesTheHostUnderEveryScheduleAndHasNoHazard) {
  const SimModule module = compile("tests/sim/programs/programs.hip");
  expect_no_hazard(module);
  EXPECT_EQ(module.program().missing_instructions(), std::vector<std::string>{});

  std::vector<Input> inputs = make_inputs();
  std::vector<Input> host_inputs = inputs;
  std::vector<u64> out(inputs.size());
  const sim::Region memory[] = {{"in", in_address, std::as_writable_bytes(std::span(inputs))},
                                {"out", out_address, std::as_writable_bytes(std::span(out))}};
  const uint64_t arguments[] = {in_address, out_address};
  const auto try_program = [&](const HipProgram& program, sim::Schedule schedule) {
    std::ranges::fill(out, 0);
    const Outcome outcome{
        module.launch(program.name,
                      {.grid = {workgroups, 1, 1},
                       .block = {programs::threads, 1, 1},
                       .arguments = std::as_bytes(std::span(arguments))},
                      memory,
                      {.schedule = schedule,
                       .instruction_budget = 10'000'000,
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
  };
  for (const sim::Schedule schedule : sim::all_schedules) {
    SCOPED_TRACE(static_cast<int>(schedule));
    for (const HipProgram& program : all_programs) try_program(program, schedule);
  }
}

TEST_P(Compiled, TheBundledKernelHasNoHazard) {
  expect_no_hazard(compile("kernels/paged_attention.hip"));
}

/// So the rules ask for neither more nor less than the compiler does.
TEST_P(Compiled, EachPauseAfterAMatrixInstructionIsJustLongEnough) {
  const SimModule module = compile("tests/sim/programs/latencies.hip");
  expect_no_hazard(module);
  const sim::Code& code = module.program().decoded();
  sim::Image shortened = code.image;
  std::vector<uint32_t> pauses;
  bool follows_matrix = false;
  for (const sim::Instruction& in : code.instructions) {
    const std::string name = name_of(in);
    if (name.starts_with("v_mfma") || name == "s_endpgm") follows_matrix = name != "s_endpgm";
    const auto length = static_cast<uint8_t>(in.bits);
    if (name != "s_nop" || !follows_matrix || length < 2) continue;
    shortened.bytes[in.pc] = static_cast<std::byte>(length - 1);
    pauses.push_back(in.pc);
    follows_matrix = false;
  }
  const std::vector<sim::Hazard> found = sim::find_hazards(sim::Program(shortened)).found;
  EXPECT_GT(pauses.size(), 50U);
  for (const uint32_t pc : pauses) {
    EXPECT_TRUE(std::ranges::any_of(
        found, [&](const sim::Hazard& it) { return it.producer.pc < pc && pc < it.user.pc; }))
        << std::hex << pc;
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
