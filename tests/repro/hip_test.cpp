// The hip device against fake_hip. No AMD GPU is involved.
#include <filesystem>

#include <gtest/gtest.h>

#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

const std::string fake = "LD_LIBRARY_PATH='" PA_FAKE_HIP_DIR "' ";

Record on_hip(const std::string& environment, const std::string& flags) {
  return repro("--device hip --bs 1 --ctx 16 " + flags, fake + environment);
}

TEST(Hip, AutoTakesTheGpuAndItsOwnFp8) {
  const Record record = repro("--bs 2 --ctx 40", fake);
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.device.kind, DeviceKind::hip);
  EXPECT_EQ(record.device.runtime + ", " + record.kernel.arch, "HIP 6.2.41133, gfx942");
  EXPECT_EQ(record.resolved.at("kv_dtype"), "fp8_e4m3fnuz");
}

TEST(Hip, MlaAndItsLogSumExpAreJudged) {
  const std::string mla = "--mla --dtype fp8 --lse --kv-splits 2 --n-repeat 1";
  EXPECT_EQ(summary(on_hip("", mla)), "OK");
  EXPECT_TRUE(summary(on_hip("", mla + " --kernel specimen:wrong-lse"))
                  .starts_with("WRONG@0 wrong log-sum-exp"));
}

TEST(Hip, AutoFallsBackToSimForAnotherChip) {
  EXPECT_EQ(repro("--bs 1 --ctx 16 --arch gfx950", fake).device.kind, DeviceKind::sim);
  EXPECT_EQ(summary(on_hip("", "--arch gfx950")),
            "ERROR --arch is gfx950, and a fake GPU is gfx942");
}

TEST(Hip, NoGpuIsAClearError) {
  EXPECT_EQ(summary(on_hip("FAKE_HIP=no-gpu", "")),
            "ERROR no AMD GPU: HIP's runtime finds no device (hipErrorOther)");
  EXPECT_EQ(summary(on_hip("", "--device hip:2")),
            "ERROR there is no hip:2; HIP's runtime finds 2");
}

TEST(Hip, Rocm6AbortsAndTheAddressNamesTheTensor) {
  const Record record = on_hip("FAKE_HIP=rocm6", overread);
  EXPECT_EQ(summary(record), "CRASH@0 access past the end of Q");
  EXPECT_TRUE(
      record.fault.value_or(Fault{}).message.starts_with("Memory access fault by GPU node-2"));
}

TEST(Hip, Rocm7ReturnsAnErrorAndNoAddress) {
  const Record record = on_hip("FAKE_HIP=rocm7", overread);
  EXPECT_EQ(summary(record), "CRASH@0 illegal memory access");
  EXPECT_EQ(record.fault.value_or(Fault{}).message, "hipErrorIllegalAddress (700)");
  EXPECT_EQ(record.fault.value_or(Fault{}).buffer, "");
}

TEST(Hip, GuardPagesStandInForTheVirtualMemoryApi) {
  for (const char* mode : {"FAKE_HIP=no-vmm", "FAKE_HIP=broken-vmm"}) {
    EXPECT_EQ(summary(on_hip(mode, "--replay 1:16:2,3:50:4")), "OK");
    EXPECT_EQ(summary(on_hip(mode, overread)), "CRASH@0 access past the end of Q");
    EXPECT_EQ(
        summary(on_hip(mode, "--placement guard-start")),
        "ERROR --placement guard-start needs the virtual memory API, which ROCm has from 6.1 on");
  }
}

TEST(Hip, EachPlacementGivesSimsVerdict) {
  EXPECT_EQ(on_hip("", overread + "--placement plain").label(), "OK");
  EXPECT_EQ(on_hip("", overread + "--placement torch --bs 127").label(), "OK");
  EXPECT_EQ(on_hip("", overread + "--placement torch --bs 128").label(), "CRASH@1");
  EXPECT_EQ(on_hip("", "--kernel specimen:q-underread --placement guard-start").label(), "CRASH@0");
  EXPECT_EQ(on_hip("", "--kernel specimen:lost-carry --straddle --page-ids 8000").label(),
            "CRASH@0");
  EXPECT_EQ(on_hip("", "--straddle --replay 1:16:2,3:50:4").label(), "OK");
}

TEST(Hip, AlignmentLeavesABlindSpotAndTheRecordSaysSo) {
  const Record record = on_hip("", "--slack 1 --guard Q,block_table");
  EXPECT_EQ(record.blind_spots, (std::map<std::string, int64_t>{{"Q", 1}, {"block_table", 3}}));
  // The canary there still sees a write.
  EXPECT_EQ(summary(on_hip("", "--kernel specimen:output-overwrite --head-size 1 --slack 1")),
            "WRONG@0 write past the end of O");
}

TEST(Hip, KSurvivesHoweverTheProcessEnds) {
  EXPECT_EQ(summary(on_hip("FAKE_HIP_EVENT=kill@2", "")),
            "CRASH@2 the process was killed by SIGKILL during the call");
  EXPECT_EQ(on_hip("FAKE_HIP_EVENT=segv@1", "").label(), "CRASH@1");
  EXPECT_EQ(summary(on_hip("FAKE_HIP_EVENT=exit@4", "")),
            "CRASH@4 the process exited with 0 during the call");
  EXPECT_EQ(summary(on_hip("FAKE_HIP_EVENT=trap@3", "")), "CRASH@3 the kernel raised an exception");
  EXPECT_EQ(summary(on_hip("FAKE_HIP_EVENT=hang@0", "--timeout 0.2")),
            "HANG@0 the call did not finish in 0.2 s");
}

TEST(Hip, TheMachinesTroublesAreNoFinding) {
  EXPECT_EQ(summary(on_hip("", "--page-ids 2^26")),
            "ERROR out of memory: hipMemCreate failed with hipErrorOutOfMemory (2)");
  EXPECT_EQ(summary(on_hip("FAKE_HIP_EVENT=refuse@0", "")),
            "ERROR hipModuleLaunchKernel failed with hipErrorOther (719)");
  EXPECT_TRUE(
      summary(on_hip("FAKE_HIP_EVENT=resources@1", "")).starts_with("ERROR out of resources"));
  EXPECT_TRUE(summary(on_hip("FAKE_HIP_EVENT=reset@1", "")).starts_with("ERROR the GPU was reset"));
}

TEST(Hip, WhatTheRuntimePrintsStaysOutOfTheRecord) {
  EXPECT_EQ(summary(on_hip("FAKE_HIP_EVENT=chatter@0", "")), "OK");
  EXPECT_EQ(shell(fake + "FAKE_HIP_EVENT=chatter@0 pa-repro --bs 1 --ctx 16").err,
            "a kernel's printf\n");
}

TEST(Hip, AnAbortLeavesNoCoreFile) {
  const TempDir dir;
  const auto result =
      shell("cd " + dir.path() + "; ulimit -c unlimited; " + fake + "pa-repro --bs 1 " + overread);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
}

TEST(Hip, ADumpSurvivesAnAbort) {
  const TempDir dir;
  EXPECT_EQ(on_hip("", overread + "--num-blocks 4 --dump " + dir.path()).label(), "CRASH@0");
  EXPECT_EQ(summary(simulate("--kernel specimen:q-overread --load " + dir.path())),
            "CRASH@0 read past the end of Q");
}

TEST(Hip, AnEndlessKernelNeverReachesAGpu) {
  EXPECT_EQ(on_hip("", "--kernel specimen:endless-loop").label(), "SKIP");
}

}  // namespace
}  // namespace pa::test
