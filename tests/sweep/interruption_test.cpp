// The machine's trouble is no result: suspended jobs, kills, closed streams and other clusters.
#include <csignal>

#include "support/text.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

class Interruption : public testing::Test, protected Scratch {
 protected:
  /// Suspends a sweep's one cell for longer than its limit, and returns the sweep's exit code.
  int suspend(bool with_sweep) const {
    script("cell", "echo $$ >new; mv new pid; until [ -e go ]; do sleep 0.01; done; sleep 0.1");
    const pid_t sweep = start("pa-sweep run --exec ./cell --timeout 2 --out r");
    EXPECT_TRUE(eventually([&] { return has("pid"); }));
    std::vector<pid_t> groups{std::stoi(read("pid"))};
    if (with_sweep) groups.push_back(sweep);
    for (const pid_t group : groups) kill(-group, SIGSTOP);
    write("go", "");
    usleep(2'500'000);
    for (const pid_t group : groups) kill(-group, SIGCONT);
    return finish(sweep);
  }

  /// Stands in for Slurm: sbatch runs both shards at once, and the rest note how they were called.
  void fake_slurm(const std::string& queue) const {
    script("bin/sbatch", R"(for script; do :; done
for i in 1 2; do SLURM_ARRAY_TASK_ID=$i sh "$script" >/dev/null 2>&1; done
echo '7;other')");
    script("bin/squeue", "echo squeue \"$@\" >>asked; echo 'CLUSTER: other'; " + queue);
    script("bin/scancel", "echo scancel \"$@\" >>asked");
  }

  const std::string on_slurm =
      "env PATH=\"$PWD/bin:$PATH\" pa-sweep run --slurm --shards 2 --sbatch-arg=--clusters=other "
      "--bs 1..3 --exec './cell {bs}' --resume --out r";
};

TEST_F(Interruption, ASuspendedJobIsNoHang) { EXPECT_EQ(suspend(true), 0) << read("started.out"); }

TEST_F(Interruption, NorIsACellThatIsSuspendedFirst) { EXPECT_EQ(suspend(false), 0); }

TEST_F(Interruption, ACellThatStaysStoppedAloneStillMeetsItsLimit) {
  script("cell", "kill -STOP $$");
  EXPECT_TRUE(contains(out("pa-sweep run --exec ./cell --cell-timeout 1", 125), "still running"));
}

TEST_F(Interruption, ResumeRerunsAKilledCellAndKeepsItsAttempts) {
  script("cell",
         "echo $1 >>ran; [ $1 != 2 ] || [ -e calm ] || kill -KILL $$; exit $(($1 / 3 * 2))");
  out("pa-sweep run --exec './cell {bs}' --bs 1..3 --out r", 125);
  out("pa-sweep run --resume --out r", 125);
  out("touch calm; pa-sweep run --resume --out r", 125);
  EXPECT_EQ(out("pa-sweep run --resume --out r >/dev/null; xargs <ran"), "1 2 3 2 2\n");
  EXPECT_EQ(records("r/results.jsonl", {"/case/bs", "/label", "/attempts/1/reason", "/attempts/2"}),
            Words({"1 OK - -", "2 OK killed by SIGKILL -", "3 ERROR - -"}));
}

TEST_F(Interruption, ResumeRerunsAKilledPaRepro) {
  script("repro", "kill -TERM $$");
  out("PA_REPRO=./repro pa-sweep run --device sim --bs 1 --ctx 9 --no-positive-controls --out r",
      125);
  out("pa-sweep run --resume --out r");
  EXPECT_EQ(records("r/results.jsonl", {"/label", "/attempts/0/label"}), Words{"OK ERROR"});
}

TEST_F(Interruption, AKillBetweenTheRerunAndTheTidyingLeavesTheNewVerdict) {
  script("cell", "[ -e calm ] || kill -KILL $$");
  out("pa-sweep run --exec ./cell --out r; cp r/results.jsonl first; touch calm");
  out("pa-sweep run --resume --out r && cat r/results.jsonl >>first && mv first r/results.jsonl");
  out("pa-sweep report r --exit-code && pa-sweep run --resume --out r");
  EXPECT_EQ(records("r/results.jsonl", {"/label"}), Words{"OK"});
}

TEST_F(Interruption, AReportDoesNotDependOnTheOrderInWhichRunsEnded) {
  out("pa-sweep run --device sim --bs 1,2 --ctx 9 --n-repeat 1 --out r && cp -r r reversed");
  out("for f in positive-controls results; do tac r/$f.jsonl >reversed/$f.jsonl; done");
  EXPECT_NE(read("r/positive-controls.jsonl"), read("reversed/positive-controls.jsonl"));
  for (const std::string format : {"text", "markdown", "json"}) {
    EXPECT_EQ(out("cd r && pa-sweep report . --format " + format),
              out("cd reversed && pa-sweep report . --format " + format));
  }
}

TEST_F(Interruption, ClosedStreamsChangeNothing) {
  const std::string run = "pa-sweep run --device sim --bs 1,2 --ctx 9 --n-repeat 1 ";
  EXPECT_EQ(out(run + "--out closed <&- 2>&-"), out(run + "--out open"));
  EXPECT_EQ(read("closed/.lock"), "");
  EXPECT_TRUE(out("pa-repro --device sim --bs 1 --ctx 9 <&- 2>&-").starts_with("OK"));
  out(run + "--out mute >&-", 125);
  EXPECT_EQ(read("mute/.lock"), "");
  EXPECT_EQ(records("mute/results.jsonl", {"/label"}), Words({"OK", "OK"}));
}

TEST_F(Interruption, AJobIsPolledAndCancelledOnItsOwnCluster) {
  script("cell", "true");
  fake_slurm("echo 7_1");
  const pid_t sweep = start(on_slurm);
  ASSERT_TRUE(eventually([&] { return has("asked"); }));
  kill(sweep, SIGINT);
  EXPECT_EQ(finish(sweep), 128 + SIGINT);
  const Words asked = split(read("asked"), "\n");
  EXPECT_TRUE(asked.front().starts_with("squeue --clusters=other ")) << asked.front();
  EXPECT_EQ(asked.back(), "scancel --clusters=other 7");
}

TEST_F(Interruption, SlurmRerunsAKilledCellToo) {
  script("cell", "[ $1 != 2 ] || [ -e calm ] || kill -KILL $$");
  fake_slurm("");
  out(on_slurm, 125);
  out("touch calm; " + on_slurm);
  EXPECT_EQ(records("r/results.jsonl", {"/case/bs", "/label", "/attempts/0/label", "/attempts/1"}),
            Words({"1 OK - -", "2 OK ERROR -", "3 OK - -"}));
}

}  // namespace
}  // namespace pa::test
