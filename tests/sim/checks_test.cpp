// Each check on a tiny faulty kernel, and on the sound one beside it.
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

class Checks : public WithLlvm {
 protected:
  /// Wave 0 runs `first`, from pc 0x140, and wave 1 `second`, from 0x180. v2 is 4 x the lane.
  static std::string two_waves(const char* first, const char* second,
                               const std::vector<const sim::Check*>& checks) {
    return report({.code = fmt::format(R"(v_and_b32 v2, 63, v0
                                          v_lshlrev_b32 v2, 2, v2
                                          v_cmp_gt_u32 vcc, 64, v0
                                          s_cbranch_vccz second
                                          .p2align 6
                                          {}
                                          s_endpgm
                                          .p2align 6
                                          second: {})",
                                       first, second),
                   .in = Words(64),
                   .threads = 128,
                   .workgroups = 2,
                   .lds = 256,
                   .options = {.threads = 1, .instruction_budget = 2'000'000, .checks = checks}});
  }
  static std::string racing(const char* first, const char* second) {
    return two_waves(first, second, {&sim::lds_race_check});
  }
};

TEST_F(Checks, LdsRaces) {
  EXPECT_EQ(racing("ds_write_b32 v2, v0", "ds_read_b32 v1, v2 offset:8"),
            "lds-race at 0x180 ds_read_b32, workgroup 0, wave 1, lane 0: read of LDS byte 8, which "
            "wave 0 wrote with no barrier between");
  EXPECT_EQ(
      racing("ds_read_b32 v1, v2", "ds_write_b32 v2, v0"),
      "lds-race at 0x180 ds_write_b32, workgroup 0, wave 1, lane 0: write to LDS byte 0, which "
      "wave 0 read with no barrier between");
  EXPECT_EQ(
      racing("ds_write_b32 v2, v0", "ds_write_b32 v2, v0"),
      "lds-race at 0x180 ds_write_b32, workgroup 0, wave 1, lane 0: write to LDS byte 0, which "
      "wave 0 wrote with no barrier between");
}

TEST_F(Checks, WhatOrderCannotChangeIsNoRace) {
  EXPECT_EQ(racing("ds_write_b32 v2, v0\n s_barrier", "s_barrier\n ds_read_b32 v1, v2"),
            "finished");
  EXPECT_EQ(racing("ds_write_b8 v2, v0", "ds_write_b8 v2, v0 offset:1"), "finished");
  EXPECT_EQ(racing("ds_add_u32 v2, v0", "ds_add_u32 v2, v0"), "finished");
  const char* same = "ds_write_b32 v2, v2\n ds_read_b32 v1, v2";
  EXPECT_EQ(racing(same, same), "finished");
  EXPECT_EQ(two_waves("ds_write_b32 v2, v0", "ds_read_b32 v1, v2", {}), "finished");
}

TEST_F(Checks, LdsRange) {
  EXPECT_EQ(two_waves("ds_read_b32 v1, v2", "ds_write_b64 v2, v[0:1]", {&sim::lds_range_check}),
            "lds-range at 0x180 ds_write_b64, workgroup 0, wave 1, lane 63: write of LDS bytes 252 "
            "to 259, and the workgroup has 256");
}

TEST_F(Checks, ABarrierThatCanNeverComplete) {
  const char* signal = "s_barrier\n ds_write_b32 v2, v0";
  EXPECT_EQ(two_waves(signal,
                      "ds_read_b32 v1, v2\n v_cmp_ne_u32 vcc, 0, v1\n s_sleep 1\n s_cbranch_vccz "
                      "second\n s_barrier",
                      {&sim::barrier_check}),
            "barrier at 0x18c s_sleep, workgroup 0, wave 1: wave 0 waits at the barrier at pc "
            "0x140, and this wave is in a loop that can never end");
  EXPECT_EQ(two_waves(signal,
                      "s_add_u32 s8, s8, 1\n s_sleep 1\n s_cmpk_lt_u32 s8, 100\n s_cbranch_scc1 "
                      "second\n s_barrier",
                      {&sim::barrier_check}),
            "finished");
  EXPECT_EQ(two_waves(signal, "s_endpgm", {&sim::barrier_check}), "finished");
}

TEST_F(Checks, ReadOnlyWrites) {
  EXPECT_EQ(two_waves("global_load_dword v1, v2, s[4:5]",
                      "global_store_byte v2, v0, s[4:5] offset:2", {&sim::read_only_check}),
            "read-only at 0x180 global_store_byte, workgroup 0, wave 1, lane 0: write to byte 2 "
            "of in, which is read-only");
}

TEST_F(Checks, ClippedLoadsAreCountedAndStopNothing) {
  Kernel kernel{.code = R"(s_mov_b64 s[8:9], s[4:5]
                           s_mov_b32 s10, 60
                           s_mov_b32 s11, 0x20000
                           buffer_load_ubyte v1, v0, s[8:11], 0 offen)",
                .in = Words(16),
                .workgroups = 5,
                .options = {.threads = 3}};
  EXPECT_TRUE(run(kernel).result.clipped.empty());
  kernel.options.counts_clipped_loads = true;
  const sim::Result result = run(kernel).result;
  EXPECT_FALSE(result.stop);
  ASSERT_EQ(result.clipped.size(), 1U);
  EXPECT_EQ(result.clipped[0].region, "in");
  EXPECT_EQ(result.clipped[0].pc, 0x11cU);
  EXPECT_EQ(result.clipped[0].count, 20U);
}

TEST_F(Checks, TheTraceShowsTheLastInstructionsAndTheFaultingLanesRegisters) {
  const Outcome outcome = run({.code = "v_lshlrev_b32 v2, 2, v0\n global_load_dword v1, v2, s[4:5]",
                               .in = Words(3),
                               .options = {.trace = 2}});
  EXPECT_EQ(
      outcome.result.stop->trace,
      (std::vector<std::string>{
          "0x10c  v_lshlrev_b32_e32                24040082",
          "0x110  global_load_dword                DC508000 01040002",
          "exec ffffffffffffffff  vcc 0000000000000000  scc 0  m0 00000000",
          "s[0:7]     00000000 00000080 00000000 00000000 00000000 00000200 00000000 00000300",
          "v[0:4]     00000003 00000000 0000000c 00000000 00000000  (lane 3)"}));
}

}  // namespace
}  // namespace pa::test
