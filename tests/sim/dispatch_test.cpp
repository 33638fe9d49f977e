// How a dispatch starts, schedules its waves, and stops.
#include <set>

#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

using Dispatch = WithLlvm;

TEST_F(Dispatch, AGapInTheSimulatorIsUnsupportedAndNamed) {
  EXPECT_EQ(report("s_sendmsg 1"),
            "unsupported at 0x10c s_sendmsg, workgroup 0, wave 0: the simulator does not model "
            "s_sendmsg");
  EXPECT_EQ(report("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3"),
            "unsupported at 0x10c s_setreg_imm32_b32, workgroup 0, wave 0: the simulator does not "
            "model a rounding mode other than nearest even");
  EXPECT_EQ(
      report("s_branch 1\n v_mov_b32 v1, 1000"),
      "unsupported at 0x10c s_branch, workgroup 0, wave 0: the simulator does not model a jump "
      "to 0x114, which is inside another instruction");
  EXPECT_EQ(report("s_branch over\n s_sendmsg 1\n over:"), "finished");
}

TEST_F(Dispatch, WhatHardwareWouldRefuseIsAFinding) {
  EXPECT_EQ(
      report("s_trap 2"),
      "trap at 0x10c s_trap, workgroup 0, wave 0: the kernel trapped, as abort() or assert() does");
  EXPECT_EQ(report(".long 0xffffffff"),
            "illegal_instruction at 0x10c .long 0xffffffff, workgroup 0, wave 0: no instruction "
            "has this encoding");
  EXPECT_EQ(report("s_branch 1000"),
            "illegal_instruction at 0x10c s_branch, workgroup 0, wave 0: jump to 0x10b0, which is "
            "outside the code");
  const std::string newer = assemble("v_cvt_pk_bf16_f32 v0, v0, v0");
  EXPECT_EQ(run_bytes({.target = sim::Target::gfx942}, bytes_of(newer)).report(),
            "illegal_instruction at 0x100 v_cvt_pk_bf16_f32, workgroup 0, wave 0: only gfx950 has "
            "this instruction");
  EXPECT_EQ(
      run_bytes({}, bytes_of(newer)).report(),
      "illegal_instruction at 0x108 , workgroup 0, wave 0: the wave ran past the end of the code");
}

TEST_F(Dispatch, TheBudgetAndTheDeadlineEndALoop) {
  EXPECT_EQ(report({.code = "loop: s_branch loop", .options = {.instruction_budget = 100'000}}),
            "out_of_budget at 0x10c s_branch, workgroup 0, wave 0: the workgroup is still running "
            "after 100000 instructions");
  EXPECT_EQ(
      run({.code = "loop: s_branch loop", .options = {.time_limit = 0.001}}).result.stop->kind,
      sim::Stop::Kind::deadline);
  const Outcome exact = run({.workgroups = 3, .options = {.instruction_budget = 7}});
  EXPECT_EQ(exact.report(), "finished");
  EXPECT_EQ(exact.result.instructions, 21U);
}

TEST_F(Dispatch, AWorkgroupThatMayBeWaitingForALaterOneIsNoHang) {
  Kernel kernel{.code = "loop: global_load_dword v1, v2, s[4:5] sc1\n s_branch loop",
                .in = {0},
                .options = {.instruction_budget = 1000}};
  EXPECT_EQ(run(kernel).result.stop->kind, sim::Stop::Kind::out_of_budget);
  kernel.workgroups = 2;
  EXPECT_EQ(report(kernel),
            "unsupported at 0x10c global_load_dword, workgroup 0, wave 0: the simulator does not "
            "model waiting for a later workgroup, which this one may be doing");
}

TEST_F(Dispatch, TheStopIsTheLowestWorkgroupsOnAnyNumberOfThreads) {
  // Workgroup 2 traps late, 3 at once, and the ones after it never end.
  Kernel kernel{.code = R"(s_cmp_lt_u32 s2, 2
                           s_cbranch_scc1 fine
                           s_cmp_eq_u32 s2, 3
                           s_cselect_b32 s8, 0, 200000
                           s_cmp_gt_u32 s2, 3
                           forever: s_cbranch_scc1 forever
                           wait: s_sub_u32 s8, s8, 1
                           s_cbranch_scc0 wait
                           s_trap 2
                           fine:)",
                .workgroups = 50};
  for (const int threads : {1, 6}) {
    kernel.options.threads = threads;
    const sim::Result result = run(kernel).result;
    ASSERT_TRUE(result.stop);
    EXPECT_EQ(result.stop->workgroup[0], 2U);
    EXPECT_EQ(result.instructions, 400'011U);
  }
}

TEST_F(Dispatch, WavesMeetAtDifferentBarriersAndDoNotWaitForEndedOnes) {
  EXPECT_EQ(lanes({.code = R"(v_readfirstlane_b32 s8, v0
                              s_cmp_eq_u32 s8, 64
                              s_cbranch_scc1 done
                              s_cmp_eq_u32 s8, 128
                              s_cbranch_scc1 writer
                              s_barrier
                              ds_read_b32 v1, v2
                              s_branch done
                              writer: v_mov_b32 v3, 42
                              ds_write_b32 v2, v3
                              s_barrier
                              done:)",
                   .threads = 192,
                   .lds = 4}),
            each([](int i) { return i < 64 ? 42 : 0; }, 192));
}

TEST_F(Dispatch, AWaveThatPollsLetsTheOthersRun) {
  EXPECT_EQ(lanes({.code = R"(v_cmp_gt_u32 vcc, 64, v0
                              s_cbranch_vccnz poll
                              ds_write_b32 v2, v0
                              poll: ds_read_b32 v1, v2
                              v_cmp_eq_u32 vcc, 0, v1
                              s_cbranch_vccnz poll)",
                   .threads = 128,
                   .lds = 4}),
            Words(128, 127));
}

TEST_F(Dispatch, RegistersAndMemoriesStartAsZerosOrAsTheSeedSays) {
  for (const char* read :
       {"v_mov_b32 v1, v200", "v_accvgpr_read_b32 v1, a9", "v_mov_b32 v1, s50",
        "v_lshlrev_b32 v2, 2, v0\n ds_read_b32 v1, v2", "scratch_load_dword v1, off, off"}) {
    // What one workgroup leaves behind must not reach the next.
    Kernel kernel{.code = read + std::string(R"(
                      v_mov_b32 v200, 1
                      v_accvgpr_write_b32 a9, 1
                      s_mov_b32 s50, 1
                      ds_write_b32 v2, v200
                      scratch_store_dword off, v200, off)"),
                  .workgroups = 4,
                  .lds = 256,
                  .scratch = 4,
                  .options = {.threads = 1}};
    EXPECT_EQ(lanes(kernel), Words(256, 0)) << read;
    kernel.options.poison_seed = 1;
    const Words poisoned = lanes(kernel);
    EXPECT_GE(std::set(poisoned.begin(), poisoned.end()).size(), 4U) << read;
    kernel.options.threads = 3;
    EXPECT_EQ(lanes(kernel), poisoned) << read;
    kernel.options.poison_seed = 2;
    EXPECT_NE(lanes(kernel), poisoned) << read;
  }
}

TEST_F(Dispatch, WhatTheChipCannotLaunchIsAnError) {
  EXPECT_THROW(run({.threads = 1025}), ToolError);
  EXPECT_THROW(run({.workgroups = 0}), ToolError);
  EXPECT_THROW(run({.target = sim::Target::gfx942, .lds = 65537}), ToolError);
  EXPECT_EQ(report({.target = sim::Target::gfx950, .lds = 163840}), "finished");
  const HostIsaLimit limit("sse9");
  EXPECT_THROW(run({}), UsageError);
}

}  // namespace
}  // namespace pa::test
