// What each schedule makes of kernels that count on an order or on a latency.
#include "support/text.hpp"
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

class Schedules : public WithLlvm {
 protected:
  /// What thread 0 stores under apart, paced, reverse, late and late-lds. `in` is 7, and v2 is 0.
  static Words under_each(const std::string& code, uint32_t threads = 64) {
    Words results;
    for (const sim::Schedule schedule : sim::all_schedules) {
      const std::string start = "v_mov_b32 v1, 0; v_mov_b32 v2, 0; v_mov_b32 v3, 7;";
      results.push_back(
          lanes({.code = replaced(start + code + "; s_waitcnt 0", ";", "\n"),
                 .in = Words(64, 7),
                 .threads = threads,
                 .lds = 256,
                 .options = {.schedule = schedule, .instruction_budget = 1'000'000}})[0]);
    }
    return results;
  }

  /// Wave 0 runs `first`, and wave 1 `second`.
  static Words two_waves(const std::string& first, const std::string& second) {
    return under_each("v_cmp_gt_u32 vcc, 64, v0; s_cbranch_vccz second;" + first +
                          "; s_branch end; second:" + second + "; end:",
                      128);
  }

  static std::string pause(int instructions) {
    return fmt::format(".rept {}; s_nop 0; .endr;", instructions);
  }
};

TEST_F(Schedules, OrderTheWaves) {
  EXPECT_EQ(two_waves(pause(20) + "ds_read_b32 v1, v2", "ds_write_b32 v2, v3"),
            (Words{0, 7, 7, 7, 7}));
  EXPECT_EQ(two_waves("ds_read_b32 v1, v2", pause(20) + "ds_write_b32 v2, v3"),
            (Words{0, 0, 7, 0, 0}));
  EXPECT_EQ(
      two_waves("s_barrier; ds_read_b32 v1, v2", pause(20) + "ds_write_b32 v2, v3; s_barrier"),
      Words(5, 7));
}

TEST_F(Schedules, UnderPacedAReadOfTheLdsLandsEightInstructionsLater) {
  const std::string read = "ds_write_b32 v2, v3; ds_read_b32 v4, v2;";
  EXPECT_EQ(under_each(read + pause(6) + "v_mov_b32 v1, v4"), (Words{7, 0, 7, 0, 0}));
  EXPECT_EQ(under_each(read + pause(7) + "v_mov_b32 v1, v4"), (Words{7, 7, 7, 0, 7}));
  EXPECT_EQ(under_each(read + "s_waitcnt lgkmcnt(0); v_mov_b32 v1, v4"), Words(5, 7));
}

TEST_F(Schedules, UnderLateALoadLandsAtTheWaitThatCoversIt) {
  const std::string loads = "global_load_dword v4, v2, s[4:5]; global_load_dword v5, v2, s[4:5];";
  EXPECT_EQ(under_each(loads + "s_waitcnt vmcnt(1); v_mov_b32 v1, v4"), Words(5, 7));
  EXPECT_EQ(under_each(loads + "s_waitcnt vmcnt(1); v_mov_b32 v1, v5"), (Words{7, 7, 7, 0, 7}));
  const std::string scalar = "s_load_dwordx2 s[8:9], s[4:5], 0; s_load_dword s10, s[4:5], 0;";
  EXPECT_EQ(under_each(scalar + "s_waitcnt lgkmcnt(1); v_mov_b32 v1, s9"), (Words{7, 7, 7, 0, 7}));
  EXPECT_EQ(under_each(scalar + "s_waitcnt lgkmcnt(0); v_mov_b32 v1, s9"), Words(5, 7));
}

TEST_F(Schedules, UnderLateSoDoesALoadIntoTheLds) {
  const std::string load = "s_mov_b32 m0, 0; global_load_lds_dword v2, s[4:5];";
  EXPECT_EQ(under_each(load + "ds_read_b32 v1, v2"), (Words{7, 7, 7, 0, 0}));
  EXPECT_EQ(under_each(load + "s_waitcnt vmcnt(0); ds_read_b32 v1, v2"), Words(5, 7));
  EXPECT_EQ(two_waves("s_barrier; ds_read_b32 v1, v2", load + "s_barrier;" + pause(20)),
            (Words{7, 7, 7, 0, 0}));
  EXPECT_EQ(two_waves("s_barrier; ds_read_b32 v1, v2", load + "s_endpgm"), Words(5, 7));
}

TEST_F(Schedules, ALoadLandsInTheLanesThatIssuedIt) {
  EXPECT_EQ(under_each("v_mov_b32 v1, 5; s_mov_b64 exec, 2; global_load_dword v1, v2, s[4:5]; "
                       "s_mov_b64 exec, -1"),
            Words(5, 5));
  EXPECT_EQ(under_each("global_load_dword v1, v2, s[4:5]; s_mov_b64 exec, 0"), Words(5, 7));
}

TEST_F(Schedules, AFullQueueMakesItsOldestLoadLand) {
  EXPECT_EQ(under_each("global_load_dword v4, v2, s[4:5]; .rept 200; global_load_dword v5, v2, "
                       "s[4:5]; .endr; v_mov_b32 v1, v4"),
            Words(5, 7));
}

TEST_F(Schedules, AWaveThatWaitsForAnotherInALoopLetsItRun) {
  const std::string poll =
      "poll: ds_read_b32 v1, v2; s_waitcnt 0; v_cmp_eq_u32 vcc, 0, v1; s_cbranch_vccnz poll";
  EXPECT_EQ(two_waves(poll, pause(100) + "ds_write_b32 v2, v3"), Words(5, 7));
}

}  // namespace
}  // namespace pa::test
