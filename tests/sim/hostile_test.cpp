// Random bytes as code and as descriptors. Under the sanitizers, these show that no kernel reaches
// the tool's own memory; in any build, that the result does not depend on the thread.
// With --gtest_shuffle, each --gtest_repeat draws other instructions.
#include <random>

#include "sim/decode/decoder.hpp"
#include "sim/hazard.hpp"
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

constexpr uint32_t s_endpgm = 0xbf810000;

/// Makes s[0:1] the address of `in`, and s[0:3] a buffer that is longer, so that the many operand
/// fields of 0 reach memory and its edge.
constexpr uint32_t aim_at_input[] = {
    0xc0060000, 0,        // s_load_dwordx2 s[0:1], s[0:1], 0
    0xb002012c,           // s_movk_i32 s2, 300
    0xbe8300ff, 0x20000,  // s_mov_b32 s3, 0x20000
};

/// Random instructions that the simulator has, with fields that are often all zeros or all ones.
Words random_code(std::mt19937_64& random, sim::Target target, int count) {
  constexpr uint32_t wide_encodings[] = {0xc0, 0xd0, 0xd1, 0xd2, 0xd3, 0xd8, 0xd9,
                                         0xdc, 0xdd, 0xe0, 0xe1, 0x7e, 0xbe};
  sim::Decoder decoder(target, sim::HostIsa::portable);
  Words code;
  while (count > 0) {
    uint64_t bits = random();
    for (int byte = 0; byte < 8; ++byte) {
      if (random() % 4 == 0) bits &= ~(uint64_t{0xff} << 8 * byte);
      if (random() % 8 == 0) bits |= uint64_t{0xff} << 8 * byte;
    }
    if (random() % 4 != 0) {
      bits = (bits & ~uint64_t{0xff000000}) | wide_encodings[random() % std::size(wide_encodings)]
                                                  << 24;
    }
    const sim::Instruction instruction = decoder.decode(bits, 0);
    if (instruction.opcode == nullptr || sim::is_missing(instruction)) continue;
    for (int word = 0; word * 4 < instruction.size; ++word)
      code.push_back(static_cast<uint32_t>(bits >> 32 * word));
    --count;
  }
  code.push_back(s_endpgm);
  return code;
}

TEST(Hostile, RandomInstructionsGiveTheSameResultOnAnyThread) {
  std::mt19937_64 random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  int finished = 0;
  for (int round = 0; round < 1500; ++round) {
    Kernel kernel{.target = round % 2 == 0 ? sim::Target::gfx942 : sim::Target::gfx950,
                  .threads = 70,
                  .workgroups = 2,
                  .lds = 700,
                  .scratch = 64,
                  .flushes_denormals = round % 5 == 0,
                  .options = {.threads = 1, .instruction_budget = 200}};
    if (round % 3 == 0) kernel.options.poison_seed = round;
    if (round % 7 == 0) {
      kernel.options.checks = {sim::all_checks.begin(), sim::all_checks.end()};
      kernel.options.counts_clipped_loads = true;
    }
    kernel.options.schedule = sim::all_schedules.at(round / 2 % sim::all_schedules.size());
    kernel.options.trace = round % 11 == 0 ? 3 : 0;
    Words code = random_code(random, kernel.target, 6);
    if (round % 4 >= 2) {
      code.insert(code.begin(), std::begin(aim_at_input), std::end(aim_at_input));
      kernel.in.resize(1 + random() % 80);
      kernel.workgroups = 1;  // Two would race.
    }
    const Outcome outcome = run_bytes(kernel, std::as_bytes(std::span(code)));
    sim::find_hazards(sim::Program(image_of(kernel, std::as_bytes(std::span(code)))));
    kernel.options.threads = 2;
    ASSERT_EQ(run_bytes(kernel, std::as_bytes(std::span(code))).report(), outcome.report())
        << round;
    finished += outcome.result.stop ? 0 : 1;
  }
  EXPECT_GT(finished, 100);
}

TEST(Hostile, ARandomDescriptorIsLaunchedOrRefused) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same bytes each time.
  int refused = 0;
  int launched = 0;
  for (int round = 0; round < 1000; ++round) {
    sim::Image image = image_of({}, std::as_bytes(std::span(&s_endpgm, 1)));
    for (int i = 0; i < 3; ++i) image.bytes[random() % 64] = static_cast<std::byte>(random());
    try {
      sim::run(sim::Program(image), {}, {}, {});
      ++launched;
    } catch (const ToolError&) {
      ++refused;
    }
  }
  EXPECT_GT(launched, 100);
  EXPECT_GT(refused, 100);
}

TEST(Hostile, CodeOutsideTheImageAndOverlappingRegionsAreRefused) {
  sim::Image image = image_of({}, std::as_bytes(std::span(&s_endpgm, 1)));
  Bytes bytes(8);
  const sim::Region overlapping[] = {{"a", in_address + 7, bytes}, {"b", in_address, bytes}};
  EXPECT_THROW(sim::run(sim::Program(image), {}, overlapping, {}), ToolError);
  ++image.code_end;
  EXPECT_THROW(sim::Program{image}, ToolError);
}

}  // namespace
}  // namespace pa::test
