#include <algorithm>

#include <gtest/gtest.h>

#include "repro/source/bundled.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

struct Catch {
  std::string specimen;
  std::string flags;
  std::string verdict;  ///< How its summary starts.
};

const std::string fp8_at_1024 = "--bs 2 --ctx 1024 --kv-dtype fp8";

const std::vector<Catch> catches{
    {"q-overread", "--bs 1 --ctx 16", "CRASH@0 read past the end of Q"},
    {"q-underread", "--bs 1 --ctx 16 --placement guard-start",
     "CRASH@0 read before the start of Q"},
    {"kv-offset-32", "--bs 1 --ctx 16 --page-ids 2^20", "CRASH@0 read before the start of K"},
    {"lost-carry", "--bs 1 --ctx 16 --page-ids 8000 --straddle",
     "CRASH@0 read before the start of K"},
    {"unmasked-tail", "--bs 2 --ctx 37 --poison v-tail",
     "WRONG@0 NaN or infinity in 48 of 48 rows"},
    {"table-overread", "--bs 2 --ctx 48", "CRASH@0 read past the end of block_table"},
    {"output-overwrite", "--bs 1 --ctx 16", "CRASH@0 write past the end of O"},
    {"empty-sequence", "--bs 1 --ctx 16 --pad-bs 2 --table-pad -1",
     "CRASH@0 read before the start of k_scale"},
    {"unwritten-rows", "--bs 1 --ctx 16",
     "WRONG@0 output not written in 16 of 24 rows, first at sequence 0, token 1, head 0"},
    {"causal-off-by-one", fp8_at_1024, "WRONG@0 wrong values at sequence 0"},
    {"window-off-by-one", fp8_at_1024 + " --window 256", "WRONG@0 wrong values at sequence 0"},
    {"ignored-soft-cap", fp8_at_1024 + " --soft-cap 50", "WRONG@0 wrong values at sequence 0"},
    {"missed-rescale", fp8_at_1024, "WRONG@0 wrong values at sequence 0"},
    {"missing-barrier", "--bs 1 --ctx 64", "WRONG@0"},
    {"missing-wait", "--bs 1 --ctx 64 --schedule late", "WRONG@0"},
    {"workgroup-race", "--seq-lens 0:40,2:16",
     "WRONG@0 workgroups (0,0,0) and (1,0,0) race to write different values to byte 0 of O"},
    {"dirty-scratch", "--bs 1 --ctx 16 --kv-splits 2 --poison scratch", "WRONG@0 NaN or infinity"},
    {"endless-loop", "--bs 1 --ctx 16",
     "HANG@0 a workgroup did not finish in 26,291,456 instructions"},
    {"missing-mask", "--mla --bs 1 --ctx 40 --dtype fp8", "WRONG@0 wrong values at sequence 0"},
    {"wrong-lse", "--mla --bs 1 --ctx 40 --lse", "WRONG@0 wrong log-sum-exp at sequence 0"},
};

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
