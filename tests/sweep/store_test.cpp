// Result folders: resuming, damage, shards and Slurm.
#include <csignal>
#include <random>

#include "support/text.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

class Store : public testing::Test, protected Scratch {
 protected:
  Store() { script("cell", "echo said $1; [ $(($1 % 5)) != 0 ]"); }

  Words results(const std::string& folder) const {
    return records(folder + "/results.jsonl",
                   {"/id", "/role", "/label", "/reason", "/case", "/command"});
  }

  const std::string run = "pa-sweep run --exec './cell {bs}' --bs 1..12 ";
};

TEST_F(Store, ASweepKilledAtTwentyRandomMomentsEndsAsAnUndisturbedOne) {
  const std::string long_run = "pa-sweep run --exec './cell {bs}' --bs 1..300 --jobs 3 --resume ";
  script("cell", "while [ -e hold ] && [ $1 = 300 ]; do sleep 0.1; done; [ $(($1 % 5)) != 0 ]");
  const std::string table = out(long_run + "--out whole", 1);

  write("hold", "");  // The sweep cannot end before it is killed.
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  for (int i = 0; i < 20; ++i) {
    const pid_t sweep = start(long_run + "--out killed");
    usleep(static_cast<useconds_t>(random() % 30'000));
    kill(sweep, SIGKILL);
    ASSERT_EQ(finish(sweep), 128 + SIGKILL) << read("started.err");
  }
  EXPECT_EQ(out("rm hold; " + long_run + "--out killed", 1), table);
  EXPECT_EQ(results("killed"), results("whole"));
  EXPECT_EQ(out("ls killed/logs"), out("ls whole/logs"));
}

TEST_F(Store, ACellThatIsNotOkKeepsItsLog) {
  out("pa-sweep run --exec './cell {bs}' --bs 4,5 --out r", 1);
  EXPECT_EQ(out("cat r/logs/*"),
            "$ ./cell 5\nsaid 5\nWRONG  the program reports a failure: exit status 1\n");
}

TEST_F(Store, TheDescriptionHasTheRuntimesVariablesAndNoSecrets) {
  out("HSA_XNACK=1 AMD_API_TOKEN=x OTHER=y " + run + "--out r", 1);
  const std::string description = read("r/run.json");
  EXPECT_EQ(json_at(description, "/environment/HSA_XNACK"), "1");
  EXPECT_EQ(json_at(description, "/environment/AMD_API_TOKEN"), "-");
  EXPECT_EQ(json_at(description, "/environment/OTHER"), "-");
  EXPECT_EQ(json_at(description, "/files/DIR~1cell"), out("sha256sum cell").substr(0, 64));
}

TEST_F(Store, ATornLastLineIsRunAgain) {
  out(run + "--out whole; cp -r whole torn; truncate -s -40 torn/results.jsonl");
  EXPECT_TRUE(contains(out("pa-sweep report torn"), "1 MISSING"));
  out("pa-sweep run --resume --out torn", 1);
  EXPECT_EQ(results("torn"), results("whole"));
}

TEST_F(Store, ADamagedLineIsNamedAndThenRunAgain) {
  out(run + "--out whole; cp -r whole r; sed -i '3s/verdict/ver\"/' r/results.jsonl");
  EXPECT_EQ(refusal("pa-sweep report r"),
            "r/results.jsonl:3 is damaged; `pa-sweep run --resume --out r` runs that cell again");
  out("pa-sweep run --resume --out r", 1);
  EXPECT_EQ(results("r"), results("whole"));
  EXPECT_TRUE(has("r/results.jsonl.damaged"));
}

TEST_F(Store, AFullDiskStopsTheSweepAndLosesNothing) {
  const ProcessResult full = sh("ulimit -f 10; " + run + "--out r");
  EXPECT_EQ(full.exit_code, 125);
  EXPECT_TRUE(contains(full.err, "to go on: pa-sweep run --resume --out r"));
  EXPECT_TRUE(contains(full.err, "cannot write r/results.jsonl: File too large"));
  EXPECT_EQ(out(run + "--out r --resume", 1), out(run + "--out whole", 1));
  EXPECT_EQ(results("r"), results("whole"));
}

TEST_F(Store, AClosedPipeCostsNoCell) {
  out(run + "--out r 2>&1 | true");
  EXPECT_EQ(results("r").size(), 12);
}

TEST_F(Store, NothingIsOverwrittenOrMixed) {
  out(run + "--out r", 1);
  const std::string before = read("r/results.jsonl");
  EXPECT_EQ(refusal(run + "--out r"),
            "r already has results; finish them with --resume, or give a new folder");
  EXPECT_TRUE(contains(refusal(run + "--bs 13 --out r --resume"), "the matrix has changed"));
  EXPECT_EQ(refusal(run + "--shard 1/2 --out r --resume"),
            "cannot resume r: it holds shard 1/1; give a new folder to --out");
  script("cell", "true");
  EXPECT_EQ(refusal(run + "--out r --resume"),
            "cannot resume r: DIR/cell has changed; give a new folder to --out");
  EXPECT_EQ(read("r/results.jsonl"), before);
}

TEST_F(Store, AUsersOwnFileIsNotOverwritten) {
  for (const std::string name : {"a/matrix.json", "b/positive-controls.jsonl"}) {
    write(name, "mine");
    EXPECT_EQ(refusal(run + "--out " + name[0]),
              name + " is in the way, and no sweep in that folder wrote it; give another --out");
    EXPECT_EQ(read(name), "mine");
  }
}

TEST_F(Store, TwoSweepsCannotShareAFolder) {
  const std::string slow = "pa-sweep run --exec 'sleep 600' --out r --resume";
  const pid_t first = start(slow);
  ASSERT_TRUE(eventually([&] { return has("r/run.json"); }));
  EXPECT_EQ(refusal(slow), "another sweep is writing to r");
  kill(first, SIGKILL);
  finish(first);
}

TEST_F(Store, WhatIsNoResultFolderIsRefused) {
  EXPECT_EQ(refusal("pa-sweep report absent"), "absent: no such folder");
  EXPECT_EQ(refusal("pa-sweep report ."), ". is not a result folder: it has no run.json");
  out(run + "--out r; cp -r r later; sed -i 's/\"schema\":1/\"schema\":2/' later/results.jsonl");
  EXPECT_EQ(refusal("pa-sweep report later"),
            "later/results.jsonl:1 has schema 2, from a later release; this one reads up to 1");
  out("truncate -s 50 r/matrix.json");
  EXPECT_TRUE(refusal("pa-sweep report r").starts_with("r/matrix.json is damaged"));
}

TEST_F(Store, ShardsMergeAndMissingCellsAreNamed) {
  const std::string table = out(run + "--out whole", 1);
  sh("for i in 1 2 3; do " + run + "--shard $i/3 --out parts/$i; done");
  EXPECT_EQ(out("pa-sweep report parts/3 parts/1 parts/2"), table);
  EXPECT_EQ(out("pa-sweep report parts --exit-code", 1), table);

  const std::string partial = out("pa-sweep report parts/1 parts/2");
  EXPECT_TRUE(contains(partial, "4 cells missing"));
  for (const std::string& command : records("parts/3/results.jsonl", {"/command"})) {
    EXPECT_TRUE(contains(partial.substr(partial.find("Missing cells")), "  " + command + "\n"));
  }
  out(run + "--bs 13 --out other", 1);
  EXPECT_EQ(refusal("pa-sweep report whole other"),
            "whole and other come from different matrices; `pa-sweep diff` compares them");
}

TEST_F(Store, AShardWithNoCellsSucceeds) {
  EXPECT_TRUE(contains(out(run + "--shard 13/13 --out r"), "0 cells."));
}

TEST_F(Store, ASlurmRunGivesTheSameTableAsALocalOne) {
  const ProcessResult slurm =
      sh(shell_quote(source_dir + "/scripts/with-local-slurm.sh") + " " + run +
         "--slurm --shards 3 --sbatch-arg=--time=5 --out \"it's 100%a\"");
  if (slurm.exit_code == 77) GTEST_SKIP() << slurm.err;
  EXPECT_EQ(slurm.exit_code, 1) << slurm.err;
  EXPECT_EQ(slurm.out, out(run + "--out local", 1));
  EXPECT_EQ(results("it's 100%a"), results("local"));
  EXPECT_EQ(results("it's 100%a/shards/2-of-3").size(), 4);
  EXPECT_EQ(out("ls it*/logs"), out("ls local/logs"));
}

}  // namespace
}  // namespace pa::test
