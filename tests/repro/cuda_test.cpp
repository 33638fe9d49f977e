// These need an NVIDIA GPU, and a build with nvcc. They raise about 25 real faults on it.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

class Cuda : public testing::Test {
  void SetUp() override {
    const Record probe = repro("--device cuda --dry-run");
    if (probe.verdict != Verdict::ok) GTEST_SKIP() << probe.reason;
  }
};

std::string on_cuda(const std::string& flags) { return repro("--device cuda " + flags).label(); }

TEST_F(Cuda, TorchPlacementGivesSimsTable) {
  const std::string flags =
      "matrices/aiter-3295.toml --kernel specimen:q-overread --ctx 128 --device ";
  const Sweep real(flags + "cuda");
  EXPECT_EQ(real.findings({"bs", "qlen"}), std::vector<std::string>{"CRASH@1: bs 128 qlen 3"});
  EXPECT_EQ(real.count(Verdict::ok), std::ssize(real.records) - 1);
  EXPECT_EQ(Sweep(flags + "sim").findings({"bs", "qlen"}), real.findings({"bs", "qlen"}));
}

TEST_F(Cuda, GuardsGiveSimsTable) {
  const std::string flags =
      "--kernel specimen:q-overread --ctx 128 --bs 1,127,128,512 --qlen 2..4 --device ";
  const Sweep real(flags + "cuda");
  EXPECT_EQ(real.findings({"bs", "qlen"}),
            (std::vector<std::string>{"CRASH@0: bs 1 qlen 3", "CRASH@0: bs 127 qlen 3",
                                      "CRASH@0: bs 128 qlen 3", "CRASH@0: bs 512 qlen 3"}));
  EXPECT_EQ(real.count(Verdict::ok), 8);
  EXPECT_EQ(Sweep(flags + "sim").findings({"bs", "qlen"}), real.findings({"bs", "qlen"}));
}

TEST_F(Cuda, CausesAreNamedAsOnSim) {
  for (const std::string flags :
       {"causal-off-by-one", "window-off-by-one --window 64", "missing-mask --mla",
        "missed-rescale", "unmasked-tail --poison v-tail", "ignored-soft-cap --soft-cap 50",
        "wrong-lse --lse"}) {
    const auto cause_on = [&](const char* device) {
      const Record record =
          repro(fmt::format("--device {} --bs 2 --ctx 300 --kernel specimen:{}", device, flags));
      EXPECT_EQ(record.verdict, Verdict::wrong) << flags;
      return record.mismatch.value_or(Mismatch()).cause.value_or(Cause()).kind;
    };
    EXPECT_EQ(cause_on("cuda"), cause_on("sim")) << flags;
  }
}

TEST_F(Cuda, PlainPlacementMissesTheOverRead) {
  EXPECT_EQ(on_cuda("--kernel specimen:q-overread --bs 1 --ctx 16 --placement plain"), "OK");
}

TEST_F(Cuda, GuardsReachGigabytesAndSingleEntries) {
  EXPECT_EQ(on_cuda("--kernel specimen:kv-offset-32 --bs 1 --ctx 16 --page-ids 2^20"), "CRASH@0");
  EXPECT_EQ(on_cuda("--kernel specimen:lost-carry --bs 1 --ctx 16 --page-ids 8000 --straddle"),
            "CRASH@0");
  EXPECT_EQ(on_cuda("--kernel specimen:table-overread --bs 1 --ctx 48"), "CRASH@0");
}

TEST_F(Cuda, SilentFaultsAreWrong) {
  EXPECT_EQ(on_cuda("--kernel specimen:output-overwrite --bs 1 --ctx 16 --slack 4096"), "WRONG@0");
  EXPECT_EQ(on_cuda("--kernel specimen:causal-off-by-one --ctx 1024"), "WRONG@0");
  EXPECT_EQ(on_cuda("--kernel specimen:unmasked-tail --ctx 37 --poison v-tail"), "WRONG@0");
}

TEST_F(Cuda, MlaAndItsLogSumExpAreJudged) {
  const std::string mla = "--mla --bs 3 --ctx 1024 --num-q-heads 16 --softmax-scale 0.135 --lse ";
  for (const char* flags :
       {"--kv-dtype bf16", "--dtype fp8 --kv-splits 4", "--cp-ranks 4 --cp-rank 3"}) {
    EXPECT_EQ(on_cuda(mla + flags), "OK") << flags;
    EXPECT_EQ(on_cuda(mla + flags + " --kernel specimen:wrong-lse"), "WRONG@0") << flags;
  }
  EXPECT_EQ(on_cuda(mla + "--dtype fp8 --kernel specimen:missing-mask"), "WRONG@0");
}

TEST_F(Cuda, OutOfMemoryIsAnError) {
  const Record record = repro("--device cuda --bs 1 --ctx 16 --page-ids 2^28");
  EXPECT_TRUE(summary(record).starts_with("ERROR out of memory")) << summary(record);
}

}  // namespace
}  // namespace pa::test
