// The hip device: finding the runtime, and running cases on it.
#include <filesystem>

#include <elf.h>
#include <fmt/core.h>

#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/hip_harness.hpp"

namespace pa::test {
namespace {

const std::string with_fake_hip = environment_for(HipRuntime::fake);

class OnEachRuntime : public EachHipTest {
 protected:
  static std::string environment() { return environment_for(GetParam()); }
  static Record run(const std::string& flags) { return on_hip(GetParam(), flags); }
};

PA_ON_EACH_HIP_RUNTIME(OnEachRuntime);

TEST_P(OnEachRuntime, AutoTakesTheGpuAndItsOwnFp8) {
  const Record record = repro("--bs 2 --ctx 40", environment());
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.device.kind, DeviceKind::hip);
  EXPECT_EQ(record.device.name,
            GetParam() == HipRuntime::fake ? "a fake GPU" : "a simulated gfx942");
  EXPECT_TRUE(record.device.runtime.starts_with("HIP 6.")) << record.device.runtime;
  EXPECT_EQ(record.kernel.arch, "gfx942");
  EXPECT_EQ(record.resolved.at("kv_dtype"), "fp8_e4m3fnuz");
}

TEST_P(OnEachRuntime, MlaAndItsLogSumExpAreJudged) {
  const std::string mla = "--mla --dtype fp8 --lse --kv-splits 2 --n-repeat 1";
  EXPECT_EQ(summary(run(mla)), "OK");
  EXPECT_TRUE(
      summary(run(mla + " --kernel specimen:wrong-lse")).starts_with("WRONG@0 wrong log-sum-exp"));
}

TEST_P(OnEachRuntime, AFaultAbortsAndItsAddressNamesTheTensor) {
  const Record record = run(overread);
  EXPECT_EQ(summary(record), "CRASH@0 access past the end of Q");
  EXPECT_TRUE(record.fault.value_or(Fault{}).message.starts_with("Memory access fault by GPU"));
}

TEST_P(OnEachRuntime, EachPlacementGivesSimsVerdict) {
  EXPECT_EQ(run(overread + "--placement plain").label(), "OK");
  EXPECT_EQ(run(overread + "--placement torch --bs 127 --n-repeat 2").label(), "OK");
  EXPECT_EQ(run(overread + "--placement torch --bs 128").label(), "CRASH@1");
  EXPECT_EQ(summary(run("--kernel specimen:q-underread --placement guard-start")),
            "CRASH@0 access before the start of Q");
  EXPECT_EQ(summary(run("--kernel specimen:lost-carry --straddle --page-ids 8000")),
            "CRASH@0 access before the start of K");
  EXPECT_EQ(run("--straddle --replay 1:16:2,3:50:4").label(), "OK");
}

TEST_P(OnEachRuntime, AlignmentLeavesABlindSpotAndTheRecordSaysSo) {
  const Record record = run("--slack 1 --guard Q,block_table");
  EXPECT_EQ(record.blind_spots, (std::map<std::string, int64_t>{{"Q", 1}, {"block_table", 3}}));
  // The canary there still sees a write.
  EXPECT_EQ(summary(run("--kernel specimen:output-overwrite --head-size 1 --slack 1")),
            "WRONG@0 write past the end of O");
}

TEST_P(OnEachRuntime, AnAbortLeavesNoCoreFile) {
  const TempDir dir;
  const auto result = shell("cd " + dir.path() + "; ulimit -c unlimited; " + environment() +
                            "pa-repro --device hip --bs 1 " + overread);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
}

TEST_P(OnEachRuntime, ADumpSurvivesAnAbort) {
  const TempDir dir;
  EXPECT_EQ(run(overread + "--num-blocks 4 --dump " + dir.path()).label(), "CRASH@0");
  EXPECT_EQ(summary(simulate("--kernel specimen:q-overread --load " + dir.path())),
            "CRASH@0 read past the end of Q");
}

TEST_P(OnEachRuntime, ARefusedCodeObjectVersionIsNamed) {
  const bool is_fake = GetParam() == HipRuntime::fake;
  const int version = is_fake ? 6 : 7;
  const TempDir dir;
  std::string code = read_file(PA_BIN_DIR "/../kernels/paged-attention.gfx942.co");
  EXPECT_EQ(code.at(EI_ABIVERSION) + 2, 5) << "ROCm 6.0 and 6.1 take no later version";
  code.at(EI_ABIVERSION) = static_cast<char>(version - 2);
  const std::string flags =
      "--abi kernels/descriptions/bundled.toml --kernel " + dir.write("new.co", code);
  const Record record = on_hip(GetParam(), flags, "FAKE_HIP=rocm6.1");
  EXPECT_EQ(record.label(), "ERROR");
  const std::string named = fmt::format("code object version {}, which is too new for {};", version,
                                        record.device.runtime);
  EXPECT_NE(record.reason.find(named), std::string::npos) << record.reason;
}

TEST_P(OnEachRuntime, TheCheckForOwnersOfAGpuPasses) {
  const auto result = shell(environment() + "scripts/pa-check");
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_NE(result.out.find("(HIP 6."), std::string::npos);
  EXPECT_NE(result.out.find("guards are 4 GiB wide; before ROCm 7"), std::string::npos);
  EXPECT_TRUE(split(result.out, "\n").back().starts_with("PASSED: all ")) << result.out;
}

TEST(Hip, TheCheckForOwnersOfAGpuSaysWhatItCouldNotShow) {
  const auto ending = [](const std::string& variables) {
    const auto result = shell(with_fake_hip + variables + " scripts/pa-check hip");
    const std::string last_line = split(result.out, "\n").back();
    return fmt::format("{} {}", result.exit_code, last_line.substr(0, last_line.find(':')));
  };
  EXPECT_EQ(ending("FAKE_HIP=rocm7"), "0 PASSED");
  EXPECT_EQ(ending("FAKE_HIP=rocm6.1"), "0 PASSED IN PART");
  EXPECT_EQ(ending("FAKE_HIP_EVENT=trap@1"), "1 FAILED");
  EXPECT_EQ(ending("FAKE_HIP=no-gpu"), "125 NOT RUN");
}

TEST(Hip, AutoFallsBackToSimForAnotherChip) {
  EXPECT_EQ(repro("--bs 1 --ctx 16 --arch gfx950", with_fake_hip).device.kind, DeviceKind::sim);
  EXPECT_EQ(summary(on_hip(HipRuntime::fake, "--arch gfx950")),
            "ERROR --arch is gfx950, and a fake GPU is gfx942");
}

TEST(Hip, NoGpuIsAClearError) {
  EXPECT_EQ(summary(on_hip(HipRuntime::fake, "", "FAKE_HIP=no-gpu")),
            "ERROR no AMD GPU: HIP's runtime finds no device (hipErrorOther)");
  EXPECT_EQ(summary(on_hip(HipRuntime::fake, "--device hip:2")),
            "ERROR there is no hip:2; HIP's runtime finds 2");
}

TEST(Hip, RocmPathIsTheOnlyPlaceToLook) {
  EXPECT_EQ(repro("--bs 1 --ctx 16", "ROCM_PATH='" PA_FAKE_HIP_DIR "/..'").device.name,
            "a fake GPU");
  const TempDir empty;
  const std::string wrong_path = "ROCM_PATH=" + empty.path();
  const std::string refusal = summary(on_hip(HipRuntime::fake, "", wrong_path));
  EXPECT_TRUE(
      refusal.starts_with("ERROR cannot load HIP's runtime from ROCM_PATH: " + empty.path()))
      << refusal;
  EXPECT_NE(shell(with_fake_hip + wrong_path + " pa-repro --bs 1 --ctx 16").err.find("ROCM_PATH"),
            std::string::npos);
}

using RealHip = RealHipTest;

TEST_F(RealHip, RocmPathWinsOverANewerRuntimeOnTheLoadersPath) {
  const Record record =
      on_hip(HipRuntime::real, "--dry-run", "LD_LIBRARY_PATH='" PA_FAKE_HIP_DIR "'");
  EXPECT_EQ(record.device.name, "a simulated gfx942");
}

TEST(Hip, Rocm7ReturnsAnErrorAndNoAddress) {
  const Record record = on_hip(HipRuntime::fake, overread, "FAKE_HIP=rocm7");
  EXPECT_EQ(summary(record), "CRASH@0 illegal memory access");
  EXPECT_EQ(record.fault.value_or(Fault{}).message, "hipErrorIllegalAddress (700)");
  EXPECT_EQ(record.fault.value_or(Fault{}).buffer, "");
}

TEST(Hip, WhatTheRuntimePrintsStaysOutOfTheRecord) {
  EXPECT_EQ(summary(on_hip(HipRuntime::fake, "", "FAKE_HIP_EVENT=chatter@0")), "OK");
  EXPECT_EQ(shell(with_fake_hip + "FAKE_HIP_EVENT=chatter@0 pa-repro --bs 1 --ctx 16").err,
            "a kernel's printf\n");
}

TEST(Hip, AnEndlessKernelNeverReachesAGpu) {
  EXPECT_EQ(on_hip(HipRuntime::fake, "--kernel specimen:endless-loop").label(), "SKIP");
}

}  // namespace
}  // namespace pa::test
