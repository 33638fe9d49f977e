// What each mishap on the hip device is blamed on.
#include <csignal>

#include "repro/device/gpu_driver.hpp"
#include "repro/run/worker_state.hpp"
#include "tests/repro/hip_harness.hpp"

namespace pa::test {
namespace {

Record with_fake_event(const std::string& event, const std::string& flags = "") {
  return on_hip(HipRuntime::fake, flags, "FAKE_HIP_EVENT=" + event);
}

Record with_driver_event(const std::string& event, const std::string& flags = "") {
  return on_hip(HipRuntime::real, flags, "SIM_KFD_EVENT=" + event);
}

/// That the summary starts with `start`, and has `part` further on.
void expect_summary(const Record& record, const std::string& start, const std::string& part = "") {
  const std::string text = summary(record);
  EXPECT_TRUE(text.starts_with(start) && text.find(part) != std::string::npos) << text;
}

TEST(HipVerdict, KSurvivesHoweverTheProcessEnds) {
  EXPECT_EQ(summary(with_fake_event("kill@2")),
            "CRASH@2 the process was killed by SIGKILL during the call");
  EXPECT_EQ(with_fake_event("segv@1").label(), "CRASH@1");
  EXPECT_EQ(summary(with_fake_event("exit@4")),
            "CRASH@4 the process exited with 0 during the call");
  EXPECT_EQ(summary(with_fake_event("trap@3")), "CRASH@3 the kernel raised an exception");
  EXPECT_EQ(summary(with_fake_event("hang@0", "--timeout 0.2")),
            "HANG@0 the call did not finish in 0.2 s");
}

TEST(HipVerdict, TheMachinesTroublesAreNoFinding) {
  EXPECT_EQ(summary(on_hip(HipRuntime::fake, "--page-ids 2^26")),
            "ERROR out of memory: hipMalloc failed with hipErrorOutOfMemory (2)");
  EXPECT_EQ(summary(with_fake_event("refuse@0")),
            "ERROR hipModuleLaunchKernel failed with hipErrorOther (719)");
  expect_summary(with_fake_event("resources@1"), "ERROR out of resources");
  expect_summary(with_fake_event("reset@1"), "ERROR the GPU was reset");
}

TEST(HipVerdict, AFaultLineOverridesAPass) {
  EXPECT_EQ(summary(with_fake_event("late-line@4")),
            "CRASH@4 access at 0x1000, far from every tensor");
}

TEST(HipVerdict, AnAbortInACopyIsAnError) {
  EXPECT_EQ(summary(with_fake_event("abort-upload@12")),
            "ERROR pa-repro's worker was killed by SIGABRT in hipMemcpyHtoD");
}

TEST(HipVerdict, ACopyThatNeverReturnsIsAnError) {
  EXPECT_EQ(summary(with_fake_event("hang-upload@12", "--timeout 1")),
            "ERROR hipMemcpyHtoD did not return in 10 s; a larger --timeout allows it more");
}

TEST(HipVerdict, TheWaitForCopiesIsNoPartOfTheCall) {
  WorkerState state{.call = 2, .in_call = true, .wait_status = SIGABRT};
  state.record.device.kind = DeviceKind::hip;
  state.runtime_call = "hipDeviceSynchronize";
  EXPECT_EQ(verdict_of(state).label(), "CRASH@2");
  state.runtime_call = gpu::waiting_for_copies;
  EXPECT_EQ(summary(verdict_of(state)),
            "ERROR pa-repro's worker was killed by SIGABRT in the wait for copies");
  state.timed_out_after = 20;
  expect_summary(verdict_of(state), "ERROR the wait for copies did not return in 20 s");
}

using RealHipVerdict = RealHipTest;

TEST_F(RealHipVerdict, EccFailuresAndHangRecoveryAreErrors) {
  expect_summary(with_driver_event("sram-ecc@0"), "ERROR the GPU's memory failed", "SRAM ECC");
  expect_summary(with_driver_event("dram-ecc@1"), "ERROR the GPU's memory failed", "DRAM ECC");
  expect_summary(with_driver_event("hang-recovery@0"), "ERROR the GPU was reset", "hang recovery");
}

TEST_F(RealHipVerdict, RefusedDispatchesAreErrors) {
  const std::string refused = "ERROR the runtime refused the work";
  expect_summary(with_driver_event("too-much-lds@0"), refused, "INVALID_ALLOCATION");
  expect_summary(with_driver_event("too-many-registers@0"), refused, "OUT_OF_REGISTERS");
  expect_summary(with_driver_event("bad-packet@1"), refused, "INVALID_PACKET_FORMAT");
}

TEST_F(RealHipVerdict, TrapsAndHangsAreFindings) {
  EXPECT_EQ(summary(with_driver_event("trap@3")), "CRASH@3 the kernel trapped");
  EXPECT_EQ(summary(with_driver_event("illegal-instruction@0")), "CRASH@0 illegal instruction");
  EXPECT_EQ(summary(with_driver_event("hang@0", "--timeout 1")),
            "HANG@0 the call did not finish in 1 s");
}

TEST_F(RealHipVerdict, AFaultThatIsReportedAfterTheLastCallIsACrash) {
  EXPECT_EQ(summary(with_driver_event("fault-after-end@0", overread + "--n-repeat 1 --check off")),
            "CRASH@0 access past the end of Q");
}

TEST_F(RealHipVerdict, AFaultDuringACopyIsTheKernelsOnlyInAGuard) {
  EXPECT_EQ(summary(with_driver_event("fault-during-copy@0", overread)),
            "CRASH@0 access past the end of Q");
  expect_summary(with_driver_event("copy-faults@1"), "ERROR the GPU faulted in hipMemcpyDtoH",
                 "Memory access fault");
  expect_summary(with_driver_event("copy-faults@0"), "ERROR", "killed by SIGABRT in hip");
}

}  // namespace
}  // namespace pa::test
