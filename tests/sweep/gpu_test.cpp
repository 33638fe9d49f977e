// How cells share GPUs, against a script that stands in for pa-repro.
#include "support/text.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

class Gpus : public testing::Test, protected Scratch {
 protected:
  std::string sweep(const std::string& arguments, int exit_code) const {
    return out("PA_REPRO=" + shell_quote(source_dir + "/tests/sweep/fake_gpu_repro.sh") +
                   " pa-sweep run --no-positive-controls --out r " + arguments,
               exit_code);
  }

  Words results(const Words& pointers) const { return records("r/results.jsonl", pointers); }
};

TEST_F(Gpus, CellsAreSpreadOverTheDevicesAndRunOnce) {
  script("cell", "echo OK");
  sweep("--bs 1..8 --device cuda:0,cuda:1 --jobs 2", 0);
  EXPECT_EQ(results({"/case/bs"}), Words({"1", "2", "3", "4", "5", "6", "7", "8"}));
  EXPECT_EQ(out("cut -d' ' -f2 launches | sort -u"), "cuda:0\ncuda:1\n");
}

TEST_F(Gpus, OnAmdCellsTakeTurns) {
  write("auto", "hip:0");
  script("cell", "mkdir busy || { echo WRONG; exit; }; sleep 0.05; rmdir busy; echo OK");
  sweep("--bs 1..4", 0);
  EXPECT_EQ(results({"/label", "/shared_gpu"}), Words(4, "OK -"));
}

TEST_F(Gpus, AFindingFromASharedGpuIsRerunAloneAfterAHealthCheck) {
  script("cell", "[ $1 = 2 ] && echo CRASH || echo OK");
  sweep("--bs 1,2 --device cuda:0 --jobs 2", 1);
  EXPECT_EQ(
      results({"/case/bs", "/label", "/shared_gpu", "/attempts/0/label", "/attempts/0/shared_gpu"}),
      Words({"1 OK true - -", "2 CRASH@0 - CRASH@0 true"}));
  EXPECT_EQ(out("tail -n 3 launches"), "check cuda:0\n2 cuda:0\ncheck cuda:0\n");
}

TEST_F(Gpus, APassOnTheRerunIsFlakyAndNotAPass) {
  script("cell", "[ $1 = 2 ] && mkdir once && echo CRASH || echo OK");
  sweep("--bs 1,2 --device cuda:0 --jobs 2", 1);
  EXPECT_EQ(results({"/case/bs", "/label", "/attempts/0/label"}),
            Words({"1 OK -", "2 FLAKY 1/2 OK"}));
}

TEST_F(Gpus, AnErrorThatOnlySharingCausedIsNotTheCells) {
  script("cell", "[ $1 = 2 ] && mkdir once && echo ERROR || echo OK");
  sweep("--bs 1,2 --device cuda:0 --jobs 2", 0);
  EXPECT_EQ(results({"/case/bs", "/label", "/attempts/0/label"}), Words({"1 OK -", "2 OK ERROR"}));
}

TEST_F(Gpus, ABrokenGpuIsGivenUpAndTheOtherGoesOn) {
  script("cell", "[ $1 = 1 ] && touch broken-$2 && echo HANG || echo OK");
  EXPECT_TRUE(contains(sweep("--bs 1..5 --device hip:0,hip:1", 1),
                       "hip:0 was given up, because a known-good case gave CRASH@0 there"));
  EXPECT_EQ(results({"/case/bs", "/label", "/device/index"}),
            Words({"1 HANG@0 0", "2 OK 1", "3 OK 1", "4 OK 1", "5 OK 1"}));
}

TEST_F(Gpus, WithNoGpuLeftTheRestIsMissingUntilItIsResumed) {
  script("cell", "[ $1 = 2 ] && touch broken-$2 && echo CRASH || echo OK");
  EXPECT_TRUE(contains(sweep("--bs 1..4 --device hip:0", 1), "4 cells: 1 OK, 1 CRASH, 2 MISSING."));
  out("rm broken-*");
  EXPECT_TRUE(contains(sweep("--resume", 1), "4 cells: 3 OK, 1 CRASH."));
}

TEST_F(Gpus, BystandersOfALostGpuAreNotFindings) {
  write("broken-cuda:0", "");
  sweep("--bs 1,2 --device cuda:0 --jobs 2", 125);
  EXPECT_EQ(results({"/label", "/attempts/0/label"}), Words(2, "ERROR CRASH@0"));
}

TEST_F(Gpus, AKnownFindingCanBeLimitedToARuntimeOrABinary) {
  script("cell", "echo CRASH");
  write("m.toml", R"(
grid = [{ bs = "1..5", device = "hip:0" }]
expect = [{ where.bs = 1, runtime = "6.4" }, { where.bs = 2, runtime = ["6.40", "4.1", "7"] },
          { where.bs = 3, sha256 = "ABCDEF" }, { where.bs = 4, sha256 = "bcdef0" },
          { where.bs = 5, verdict = "WRONG" }]
)");
  sweep("m.toml", 1);
  const std::string report = out("pa-sweep report r --format json");
  Words statuses;
  for (const char cell : std::string("01234")) {
    statuses.push_back(json_at(report, std::string("/cells/") + cell + "/status"));
  }
  EXPECT_EQ(statuses, Words({"known", "unexpected", "known", "unexpected", "unexpected"}));
}

TEST_F(Gpus, APositiveControlThatPassesFailsTheSweep) {
  script("cell", "echo OK");
  const std::string report =
      out("PA_REPRO=" + shell_quote(source_dir + "/tests/sweep/fake_gpu_repro.sh") +
              " pa-sweep run --bs 1,2 --device hip:0 --check off --out r",
          1);
  EXPECT_TRUE(contains(report, "POSITIVE CONTROL FAILED: k.co on hip gave OK, not CRASH"));
  EXPECT_EQ(results({"/role", "/label"}), Words(2, "cell OK"));
}

TEST_F(Gpus, AProcessThatGivesNoRecordIsAnError) {
  script("silent", "case $* in *'bs 1 '*) sleep 600 ;; *) echo oops >&2; exit 1 ;; esac");
  out("PA_REPRO=./silent pa-sweep run --bs 1,2 --ctx 8 --device host --cell-timeout 3 --out r",
      125);
  const Words lines = results({"/case/bs", "/verdict", "/reason"});
  EXPECT_TRUE(lines.at(0).starts_with("1 ERROR pa-repro gave no record (still running after"));
  EXPECT_EQ(lines.at(1), "2 ERROR pa-repro gave no record (exit status 1): oops");
}

}  // namespace
}  // namespace pa::test
