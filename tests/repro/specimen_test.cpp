#include <algorithm>

#include <gtest/gtest.h>

#include "repro/source/bundled.hpp"
#include "tests/repro/catches.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

class Specimen : public testing::TestWithParam<size_t> {};

TEST_P(Specimen, IsCaughtWhereTheSoundKernelPasses) {
  const Catch& row = catches[GetParam()];
  for (const char* arch : {" --arch gfx942", " --arch gfx950"}) {
    const std::string found =
        summary(simulate(row.flags + arch + " --kernel specimen:" + row.specimen));
    EXPECT_EQ(found.substr(0, row.verdict.size()), row.verdict) << found << arch;
    EXPECT_EQ(summary(simulate(row.flags + arch + " --n-repeat 2")), "OK") << arch;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Specimen, testing::Range<size_t>(0, catches.size()),
                         [](const auto& row) {
                           std::string name = catches[row.param].specimen;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(Specimens, AllAreListedAbove) {
  std::vector<std::string> names{"builtin:paged-attention"};
  for (const Catch& row : catches) names.push_back("specimen:" + row.specimen);
  EXPECT_EQ(bundled_names(), names);
}

TEST(Specimens, UniformInputsHideTheLogicFaultsThatProbesFind) {
  const std::string uniform = fp8_at_1024 + " --inputs uniform --n-repeat 1";
  EXPECT_EQ(summary(simulate(uniform + " --kernel specimen:causal-off-by-one")), "OK");
  EXPECT_EQ(summary(simulate(uniform + " --kernel specimen:ignored-soft-cap --soft-cap 50")), "OK");
}

TEST(Specimens, ASinkThatTakesMostOfTheWeightHidesNothing) {
  for (const std::string flags : {"--bs 2 --ctx 16 --num-q-heads 1 --sinks",
                                  "--bs 2 --ctx 300 --dtype fp16 --kv-dtype auto --sinks"}) {
    EXPECT_EQ(simulate(flags + " --kernel specimen:causal-off-by-one").label(), "WRONG@0");
    EXPECT_EQ(summary(simulate(flags)), "OK");
  }
}

TEST(Specimens, FewRowsStillMeetEveryProbe) {
  EXPECT_EQ(simulate("--kernel specimen:ignored-soft-cap --soft-cap 50 --num-q-heads 1 --qlen 1 " +
                     fp8_at_1024)
                .verdict,
            Verdict::wrong);
}

TEST(Specimens, SimExplainsAMissingBarrier) {
  const std::string flags = "--bs 1 --ctx 64 --kernel specimen:missing-barrier";
  EXPECT_EQ(simulate(flags).fault.value_or(Fault{}).kind, Fault::Kind::lds_race);
  EXPECT_EQ(
      simulate(flags + " --sim-checks lds-races --check off").mismatch.value_or(Mismatch{}).kind,
      Mismatch::Kind::race);
}

TEST(Matrices, TheSoundKernelPassesTheEdges) {
  const Sweep sweep("matrices/edges.toml --device sim");
  EXPECT_GT(sweep.records.size(), 300U);
  EXPECT_EQ(sweep.count(Verdict::ok), std::ssize(sweep.records)) << sweep.process.out;
}

TEST(Matrices, TheEdgesCatchEverySpecimen) {
  if (std::getenv("PA_SLOW_TESTS") == nullptr)
    GTEST_SKIP() << "set PA_SLOW_TESTS=1; it takes minutes";
  for (const Catch& row : catches) {
    // A schedule that sound hand-written kernels fail has no place in that matrix.
    if (row.specimen == "missing-wait") continue;
    const std::string until_a_finding =
        R"( --list | while read -r cell; do eval "$cell" >/dev/null; [ $? != 1 ] || exit 1; done)";
    EXPECT_EQ(shell("pa-sweep run matrices/edges.toml --device sim --kernel specimen:" +
                    row.specimen + until_a_finding)
                  .exit_code,
              1)
        << row.specimen;
  }
}

TEST(Matrices, TheSoundKernelPassesTheReducedVllmGrid) {
  const Sweep sweep("matrices/vllm-reduced.toml --device sim");
  EXPECT_GT(sweep.records.size(), 100U);
  EXPECT_EQ(sweep.count(Verdict::ok), std::ssize(sweep.records)) << sweep.process.out;
}

TEST(Matrices, TheSoundKernelPassesTheShapesOfMla) {
  const Sweep sweep("matrices/mla-decode.toml --device sim --persistent no --ctx 9 --bs 1");
  EXPECT_GT(sweep.records.size(), 50U);
  EXPECT_EQ(sweep.count(Verdict::ok), std::ssize(sweep.records)) << sweep.process.out;
}

TEST(Matrices, EveryOneCanBeListed) {
  EXPECT_EQ(shell("for m in matrices/*.toml; do pa-sweep run $m --list || exit; done").exit_code,
            0);
}

}  // namespace
}  // namespace pa::test
