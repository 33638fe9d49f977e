// What a sweep or a diff must have seen before it passes, and which findings are the same.
#include "support/text.hpp"
#include "tests/common/made_up_aiter.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

class Proof : public testing::Test, protected Scratch {
 protected:
  std::string run(const std::string& flags, int exit_code) const {
    return out("pa-sweep run --device sim --no-positive-controls --n-repeat 1 " + flags, exit_code);
  }

  std::string last_line(const std::string& flags, int exit_code) const {
    return split(run(flags, exit_code), "\n").back();
  }

  /// A sweep of one cell of a specimen, with one expectation.
  std::string expecting(const std::string& keys, const std::string& specimen, int exit_code) const {
    write("m.toml", "base = { bs = 1, ctx = 16 }\nexpect = [{ " + keys + " }]\n");
    return run("m.toml --kernel specimen:" + specimen, exit_code);
  }
};

TEST_F(Proof, ASoundControlDoesNotMakeUpForSkippedCells) {
  const MadeUpAiter tree;
  write("m.toml", R"(base = { bs = 1, ctx = 9, kv-dtype = "bf16" }
grid = [{ block-size = 32, qlen = "1..3" }]
control = [{ qlen = 1 }])");
  EXPECT_EQ(last_line("m.toml --out r" + tree.flags(), 125),
            "INCOMPLETE: nothing ran but controls, 3 of 3 cells skipped.");
  EXPECT_TRUE(contains(out("pa-sweep report r --format junit"), R"(errors="1")"));
  EXPECT_EQ(json_at(out("pa-sweep report r --format json"), "/exit_code"), "125");
  EXPECT_TRUE(contains(out("pa-sweep diff r r", 125), "tested none of the cells"));
}

TEST_F(Proof, SomeRowMustBeCompared) {
  EXPECT_EQ(last_line("--kernel specimen:unwritten-rows --seq-lens 0:5", 125),
            "INCOMPLETE: no cell had a row to compare.");
  EXPECT_EQ(last_line("--seq-lens 0:5 --seq-lens 1:5", 0), "PASSED: no findings.");
  EXPECT_EQ(last_line("--seq-lens 1:5 --check off", 0), "PASSED: no findings.");
}

TEST_F(Proof, TheLastLineSaysWhenMostCellsWereSkipped) {
  const std::string exec = "--exec 'sh -c \"exit $(({bs} > 1 ? 77 : 0))\"' ";
  EXPECT_EQ(last_line(exec + "--bs 1..3", 0), "PASSED: no findings, 2 of 3 cells skipped.");
  EXPECT_EQ(last_line(exec + "--bs 1..2", 0), "PASSED: no findings.");
}

TEST_F(Proof, AnExpectationThatMatchesNoCellIsNamed) {
  write("m.toml", R"(grid = [{ bs = [1, 2] }]
expect = [{ where.bs = 1 }, { where.bs = 9, reason = "old" }, { where.bs = 1, verdict = "WRONG" }])");
  const std::string report = run("m.toml --exec true", 0);
  EXPECT_TRUE(contains(report, "OK.\n- [[expect]] 2 matches no cell: bs 9, \"old\".\n\nPASSED"));
  for (const std::string shard : {"1/2", "2/2"})
    EXPECT_FALSE(contains(run("m.toml --exec true --shard " + shard, 0), "[[expect]]"));
}

TEST_F(Proof, AKnownFindingShowsItsRealFault) {
  EXPECT_TRUE(
      contains(expecting("verdict = 'CRASH', reason = 'reads past Q'", "output-overwrite", 0),
               "# CRASH: write past the end of O; known as: reads past Q"));
}

TEST_F(Proof, AnExpectationCanNameTheBufferAndTheKind) {
  for (const char* keys :
       {"buffer = 'q'", "kind = 'read'", "kind = 'memory', buffer = ['K', 'Q']"}) {
    EXPECT_TRUE(contains(expecting(keys, "q-overread", 0), "PASSED: 1 known finding."));
    EXPECT_TRUE(contains(expecting(keys, "output-overwrite", 1), "FAILED: 1 unexpected finding."));
  }
  expecting("buffer = 'O', kind = 'write'", "output-overwrite --placement plain", 0);
  expecting("kind = 'unwritten'", "unwritten-rows", 0);
  expecting("kind = 'values'", "unwritten-rows", 1);
  expecting("kind = 'overread'", "q-overread", 2);
}

TEST_F(Proof, AStoredMatrixKeepsTheBufferAndTheKind) {
  expecting("buffer = 'Q'", "output-overwrite --out buffer", 1);
  expecting("kind = 'read'", "output-overwrite --out kind", 1);
  out("pa-sweep report buffer --exit-code", 1);
  out("pa-sweep report kind --exit-code", 1);
}

TEST_F(Proof, AnotherFaultInTheSameCellIsNew) {
  run("--bs 1 --ctx 16 --kernel specimen:q-overread --out q", 1);
  run("--bs 1 --ctx 16 --kernel specimen:output-overwrite --out o", 1);
  EXPECT_TRUE(contains(out("pa-sweep diff q o", 1), "1 new, 0 fixed, 0 changed, 0 as before"));
  EXPECT_TRUE(contains(out("pa-sweep diff q q"), "0 new, 0 fixed, 0 changed, 1 as before"));
}

TEST_F(Proof, SoIsAnotherSignal) {
  run("--exec 'sh -c \"exit 139\"' --out segv", 1);
  run("--exec 'sh -c \"exit 132\"' --out ill", 1);
  EXPECT_TRUE(contains(out("pa-sweep diff segv ill", 1), "1 new"));
}

TEST_F(Proof, BisectTellsOneFaultFromAnother) {
  const auto bisect = [&](const Words& names) {
    std::string command = "pa-sweep bisect --device sim --bs 1 --ctx 16 --binaries";
    for (const std::string& name : names) command.append(" ").append(name);
    return out(command);
  };
  const std::string o = "specimen:output-overwrite";
  const std::string q = "specimen:q-overread";
  EXPECT_TRUE(contains(bisect({o, o, q}), "Changed (CRASH@0 -> CRASH@0) by\n  " + q));
  EXPECT_TRUE(contains(bisect({"builtin:paged-attention", o, q}),
                       "The new end gives CRASH@0 (read past the end of Q)"));
}

TEST_F(Proof, AVerdictThatBecameASkipIsLost) {
  run("--bs 1,2 --exec true --out old", 0);
  run("--bs 1,2 --exec 'sh -c \"exit $(({bs} > 1 ? 77 : 0))\"' --out new", 0);
  EXPECT_TRUE(contains(out("pa-sweep diff old new", 125), "# OK -> SKIP"));
}

TEST_F(Proof, CellsThatLeftTheMatrixAreCountedAndNamed) {
  run("--bs 1..3 --exec 'true {bs}' --out old", 0);
  run("--bs 2 --exec 'true {bs}' --out new", 0);
  const std::string diff = out("pa-sweep diff old new");
  EXPECT_TRUE(contains(diff, "# OK -> not in the matrix\n  true 1\n  true 3\n"));
  EXPECT_TRUE(diff.ends_with("1 cell compared, and 2 left the matrix.\n"));
  EXPECT_EQ(json_at(out("pa-sweep diff old new --json"), "/removed/1/cell"), "bs=3");
}

TEST_F(Proof, AFindingInABinaryOfUnknownTypesSaysSo) {
  EXPECT_TRUE(contains(
      run("--bs 1 --ctx 9 --qlen 1 --kernel " + shell_quote(made_up_kernel("nameless")), 1),
      "; the binary does not say which types it takes"));
}

}  // namespace
}  // namespace pa::test
