// These need an NVIDIA GPU, and a build with nvcc. They raise about 35 real faults on it.
#include <set>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/repro/catches.hpp"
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

TEST_F(Cuda, EachSpecimenIsCaughtOnAPoolThatTheGpuMade) {
  // These need the order of waves that sim chooses, or never end.
  const std::set<std::string> for_sim{"missing-barrier", "missing-wait", "workgroup-race",
                                      "endless-loop"};
  for (const auto& [specimen, flags, verdict] : catches) {
    if (for_sim.contains(specimen)) continue;
    const std::string calls = flags + " --n-repeat 20";
    EXPECT_EQ(on_cuda(fmt::format("{} --kernel specimen:{}", calls, specimen)),
              verdict.substr(0, verdict.find(' ')))
        << specimen;
    EXPECT_EQ(on_cuda(calls), "OK") << specimen;
  }
}

TEST_F(Cuda, ACanarySeesAWriteWithOrWithoutTheServiceKernels) {
  for (const std::string calls : {"1", "20"}) {
    EXPECT_EQ(summary(repro("--device cuda --kernel specimen:output-overwrite --bs 1 --ctx 16 "
                            "--slack 4096 --n-repeat " +
                            calls)),
              "WRONG@0 write past the end of O");
  }
}

TEST_F(Cuda, EveryWayOfWorkingGivesTheSameOutput) {
  const auto checksum = [](const std::string& way) {
    const Record record = repro("--device cuda --bs 16 --ctx 1024 --mix --n-repeat 100 " + way);
    EXPECT_EQ(summary(record), "OK") << way;
    return record.checked.value_or(Checked()).output_crc32;
  };
  const uint32_t on_host = checksum("--host-inputs");
  for (const char* way : {"", "--streams 8", "--graph", "--graph --streams 3 --sync-every 7"})
    EXPECT_EQ(checksum(way), on_host) << way;
}

TEST_F(Cuda, ACrashAmongStreamsEndsWithACommandThatReproducesIt) {
  const Record record =
      repro("--device cuda --kernel specimen:q-overread --qlen 4 --mix --streams 8 --n-repeat 99");
  ASSERT_EQ(record.label(), "CRASH@6");
  const std::string& command = record.stress->command;
  EXPECT_EQ(repro(command.substr(command.find(' '))).label(), "CRASH@6");
}

TEST_F(Cuda, StreamsDoOverlap) {
  const std::string flags =
      "--device cuda --kernel '" PA_SHARED_WORKSPACE "' --bs 4 --ctx 4096 --n-repeat 64 ";
  EXPECT_EQ(summary(repro(flags + "--sync-every 16")), "OK");
  for (const char* overlap : {"--streams 4", "--streams 4 --graph"}) {
    const Record record = repro(flags + overlap);
    ASSERT_EQ(record.verdict, Verdict::crash) << summary(record);
    EXPECT_EQ(record.stress->needs_overlap, true);
  }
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
