// The pool and --exec, with real children.
#include <csignal>

#include "sweep/run/exec.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

using sweep::Exit;
using sweep::Job;

Job shell(const std::string& script, double limit = 0) {
  return {{"/bin/sh", "-c", script}, limit};
}

TEST(Pool, TellsAnAbortFromExitStatusSix) {
  sweep::Pool pool;
  EXPECT_EQ(pool.run(shell("ulimit -c 0; kill -ABRT $$")).text(), "killed by SIGABRT");
  EXPECT_EQ(pool.run(shell("exit 6")).text(), "exit status 6");
}

TEST(Pool, AMissingProgramIsNotStarted) {
  EXPECT_EQ(sweep::Pool().run({{"/no/such/program"}}).text(),
            "could not be started: No such file or directory");
}

TEST(Pool, AStuckChildIsKilledAndHoldsNoOneUp) {
  sweep::Pool pool;
  const size_t stuck = pool.start(shell("trap '' TERM; sleep 600", 2));
  EXPECT_EQ(pool.run(shell("echo out; echo err >&2")).out, "out\n");
  const auto exit = pool.wait(60);
  ASSERT_TRUE(exit);
  EXPECT_EQ(exit->ticket, stuck);
  EXPECT_EQ(exit->how, Exit::How::timed_out);
}

TEST(Pool, KeepsOnlyTheEndsOfALongLog) {
  const Exit exit = sweep::Pool().run(shell("(echo first; yes | head -c 30000000; echo last) >&2"));
  EXPECT_LT(exit.log.size(), 600'000);
  EXPECT_TRUE(exit.log.starts_with("first\n"));
  EXPECT_TRUE(exit.log.ends_with("y\nlast\n"));
  EXPECT_NE(exit.log.find("[28.1 MiB left out]"), std::string::npos);
}

TEST(Pool, AChildThatPrintsWithoutEndMeetsItsLimit) {
  EXPECT_EQ(sweep::Pool().run(shell("yes >&2", 0.2)).how, Exit::How::timed_out);
}

TEST(Pool, AGrandchildThatKeepsThePipeOpenEndsWithItsParent) {
  const Exit exit = sweep::Pool().run(shell("sleep 600 & echo $!"));
  EXPECT_EQ(exit.text(), "exit status 0");
  EXPECT_TRUE(eventually([&] { return !is_running(std::stoi(exit.out)); }));
}

class Exec : public testing::Test, protected Scratch {
 protected:
  static std::string label_of(const std::string& script, const Case& c = {}) {
    const sweep::ExecLauncher launcher("sh -c");
    Job job = launcher.job(c, 1);
    job.argv.push_back("ulimit -c 0; " + script);
    return launcher.judge(c, sweep::Pool().run(job)).label();
  }
};

TEST_F(Exec, ClassifiesByStatusAndSignal) {
  EXPECT_EQ(label_of("echo ALL OK"), "OK");
  EXPECT_EQ(label_of("exit 1"), "WRONG");
  EXPECT_EQ(label_of("exit 2"), "ERROR");
  EXPECT_EQ(label_of("exit 6"), "ERROR");
  EXPECT_EQ(label_of("exit 77"), "SKIP");
  EXPECT_EQ(label_of("no-such-program"), "ERROR");
  EXPECT_EQ(label_of("kill -SEGV $$"), "CRASH");
  EXPECT_EQ(label_of("exit 134"), "CRASH");
  EXPECT_EQ(label_of("kill -KILL $$"), "ERROR");
  Case impatient;
  impatient.timeout = 0.1;
  EXPECT_EQ(label_of("sleep 600", impatient), "HANG");
}

TEST_F(Exec, ClassifiesByWhatWasPrinted) {
  EXPECT_EQ(label_of("echo 'CRASH at iter=2  bs=128'; exit 1"), "CRASH@2");
  EXPECT_EQ(label_of("echo 'CUDA error: an illegal memory access was encountered' >&2"), "CRASH");
  EXPECT_EQ(label_of("echo 'HANG@3  did not finish'; exit 1"), "HANG@3");
  EXPECT_EQ(label_of("echo 'CRASH at iter=0 bs=9: HIP out of memory.'; exit 1"), "ERROR");
  EXPECT_EQ(label_of("echo 'HW Exception by GPU node-2 reason :GPU Hang'; kill -ABRT $$"), "ERROR");
  const std::string traceback = "printf 'Traceback (most recent call last):\\n  File x\\n%s\\n' ";
  EXPECT_EQ(label_of(traceback + "'ModuleNotFoundError: aiter'; exit 1"), "ERROR");
  EXPECT_EQ(label_of(traceback + "'AssertionError: not close'; exit 1"), "WRONG");
}

TEST_F(Exec, AValueStaysOneWordThereAndInTheStoredCommand) {
  script("show", R"(printf '[%s]' "$MODE" "$@" >>seen)");
  write("m.toml", "[base]\nsymbol = \"a b; touch x $(touch y) 'q'\"\nbs = 2\n");
  out(R"(pa-sweep run m.toml --out r --exec 'MODE=fast ./show "n={batch_size}" {symbol} {{bs}} ${HOME}')");
  out(records("r/results.jsonl", {"/command"}).at(0));
  const std::string once = "[fast][n=2][a b; touch x $(touch y) 'q'][{bs}][${HOME}]";
  EXPECT_EQ(read("seen"), once + once);
}

TEST_F(Exec, RefusesWhatCannotWork) {
  EXPECT_EQ(refusal("pa-sweep run --exec 'true {qlne}'"),
            "--exec: unknown field 'qlne'; did you mean 'qlen'? (double the braces to keep them)");
  EXPECT_EQ(refusal("pa-sweep run --exec 'true | cat'"),
            "--exec runs no shell, so '|' means nothing; quote it, or use sh -c");
  EXPECT_EQ(refusal("pa-sweep run --exec './absent {bs}'"),
            "--exec: './absent' is not a program, or not executable");
  EXPECT_FALSE(has("results"));
}

TEST_F(Exec, MixedTrialsAreFlakyAndNeverAPass) {
  script("third", "echo >>count; [ $(($(wc -l <count) % 3)) != 2 ] || kill -SEGV $$");
  EXPECT_TRUE(
      contains(out("ulimit -c 0; pa-sweep run --exec ./third --trials 9 --out r", 1), "FLAKY 3/9"));
  EXPECT_EQ(records("r/results.jsonl", {"/verdict", "/label", "/finding", "/trials/labels"}),
            Words({R"(FLAKY FLAKY 3/9 CRASH {"CRASH":3,"OK":6})"}));
}

class EndOfASweep : public testing::TestWithParam<int>, protected Scratch {};

TEST_P(EndOfASweep, LeavesNoChildAndNoGrandchild) {
  script("linger", "sleep 600 & echo $! >grandchild; echo $$ >new; mv new child; wait");
  const pid_t sweep = start("pa-sweep run --exec ./linger --out r");
  ASSERT_TRUE(eventually([&] { return has("child"); }));
  kill(-sweep, GetParam());
  EXPECT_EQ(finish(sweep), 128 + GetParam());
  for (const char* file : {"child", "grandchild"}) {
    EXPECT_TRUE(eventually([&] { return !is_running(std::stoi(read(file))); })) << file;
  }
  EXPECT_EQ(read("r/results.jsonl"), "");
}

INSTANTIATE_TEST_SUITE_P(Signals, EndOfASweep, testing::Values(SIGINT, SIGTERM, SIGKILL));

}  // namespace
}  // namespace pa::test
