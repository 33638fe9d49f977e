// Around an audit's cases: which binaries, the gate, the formats, and the result folder.
#include <filesystem>

#include "support/files.hpp"
#include "sweep/report/formats.hpp"
#include "tests/sweep/audit_harness.hpp"

namespace pa::test {
namespace {

class Audit : public testing::Test, protected AuditScratch {
 protected:
  void copy(const std::string& kernel, const std::string& name,
            const std::string& arch = "gfx950") const {
    write(name, read_file(made_up_kernel(kernel, arch)));
  }

  /// Two binaries with one fault, and a sound one.
  std::string three() const {
    copy("overreading-decode", "k/a.co");
    copy("decode", "k/b.co");
    copy("overreading-decode", "k/c.co", "gfx942");
    return "pa-sweep audit --kernel k" + few;
  }

  static Words paths_in(const nlohmann::json& entries) {
    return texts_of(entries, [](const nlohmann::json& each) { return each.value("path", ""); });
  }

  const std::string overread = "CRASH@0 reads up to 1 byte past Q";
};

TEST_F(Audit, GivesOneEntryForAFaultThatBinariesShare) {
  const std::string report = out(three(), 1);
  EXPECT_TRUE(contains(report,
                       "Faults that ordinary traffic reaches\nFault 1: reads past Q\n"
                       "  # in 2 binaries: a.co (gfx950) and c.co (gfx942)\n"));
  EXPECT_TRUE(report.ends_with("FAILED: 1 fault in 2 binaries.\n")) << report;
}

TEST_F(Audit, ComesInEveryFormatAndAgainFromItsFolder) {
  const std::string resume = three() + "--out r --resume";
  const std::string text = out(resume, 1);
  EXPECT_EQ(out("pa-sweep report r --exit-code", 1), text);
  for (const sweep::Format& format : sweep::formats()) {
    const std::string flag = " --format " + std::string(format.name);
    const std::string report = out("pa-sweep report r" + flag);
    EXPECT_TRUE(contains(report, "reads up to 1 byte past Q")) << format.name;
    EXPECT_TRUE(contains(report, "k/b.co")) << format.name;
    EXPECT_EQ(out(resume + flag, 1), report);
  }
  EXPECT_EQ(out("pa-sweep report r --format html | grep -c '^<tr><td>.*data-cell'"), "3\n");
  EXPECT_TRUE(
      contains(out("pa-sweep report r --format junit"), R"(tests="3" failures="2" errors="0")"));
  EXPECT_TRUE(contains(refusal("pa-sweep diff r r"), "holds an audit"));
}

TEST_F(Audit, KeepsAFileNameAsText) {
  copy("overreading-decode", "k/=<b>$(touch x)\n.co");
  const auto report = audit("--kernel k --out r" + few, 1);
  expect_commands_to_fail(report["binaries"][0]);
  EXPECT_FALSE(has("x"));
  for (const std::string format : {"html", "junit"})
    EXPECT_FALSE(contains(out("pa-sweep report r --format " + format), "<b>"));
}

TEST_F(Audit, SelectsByNamePathAndChip) {
  const MadeUpAiter tree;
  const auto listed = [&](const std::string& flags) {
    return sh("pa-sweep audit --list" + tree.flags() + flags).err;
  };
  EXPECT_TRUE(contains(listed(""), "for 11 binaries"));
  EXPECT_TRUE(contains(listed("--arch gfx950"), "for 5 binaries"));
  EXPECT_TRUE(contains(listed("--path decode.co"), "for 2 binaries"));
  EXPECT_TRUE(contains(listed("--path 'hsa/gfx942/*masked.co'"), "for 2 binaries"));
  EXPECT_TRUE(contains(out("pa-sweep audit --path nothing.co" + tree.flags(), 125),
                       "no binary of a known family matched"));
}

TEST_F(Audit, ListsTheSameCasesEachTimeAndAPinHoldsInAll) {
  const std::string list = "pa-sweep audit --list --kernel builtin:paged-attention";
  EXPECT_EQ(out(list), out(list));
  EXPECT_EQ(sh(list + " --head-size 64 | grep -vc -e '--head-size 64 '").out, "0\n");
  EXPECT_FALSE(has("results"));
}

TEST_F(Audit, RefusesBadInputBeforeItMakesAFolder) {
  copy("decode", "a.co");
  for (const auto& [flags, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"", "give one of --aiter DIR, --git DIR and --kernel"},
           {"--kernel missing.co", "missing.co"},
           {"--kernel a.co --since missing.co", "missing.co"},
           {"--kernel a.co --rev HEAD", "--rev needs --aiter or --git"},
           {"--kernel a.co --ctx many", "many"},
           {"--kernel a.co --guard nonsense", "nonsense"},
           {"--kernel a.co --abi missing.toml", "missing.toml"},
           {"--resume --out nowhere", "nothing to resume"}}) {
    EXPECT_TRUE(contains(refusal("pa-sweep audit " + flags), message));
  }
  EXPECT_FALSE(has("results"));
}

TEST_F(Audit, CannotPassWhatItCouldNotJudge) {
  copy("decode", "k/a.co");
  copy("lookalike", "k/other.co");
  EXPECT_EQ(paths_in(audit("--kernel k" + few, 0)["not_audited"]), Words{"DIR/k/other.co"});
  write("k/cut.co", read("k/a.co").substr(0, 500));
  EXPECT_TRUE(contains(out("pa-sweep audit --kernel k" + few, 125),
                       "INCOMPLETE: 1 binary could not be judged."));
  EXPECT_EQ(audit("--kernel k/a.co --head-size 64" + few, 125)["binaries"].size(), 0U);
}

TEST_F(Audit, FindsABinaryThatItsChipCannotLoad) {
  const MadeUpAiter tree;
  tree.place("decode", "hsa/gfx950/pa/decode.co", "gfx942");
  const auto binary = audit(tree.flags() + "--path hsa/gfx950/pa/decode.co", 1)["binaries"][0];
  EXPECT_EQ(binary["findings"][0]["label"], "ERROR");
  expect_commands_to_fail(binary);
}

TEST_F(Audit, SaysWhichTypesItAssumed) {
  copy("nameless", "early.co");
  EXPECT_TRUE(contains(
      audit("--kernel early.co" + few, 0)["binaries"][0]["notes"][0],
      "assumed --dtype bf16 --kv-dtype bf16 --block-size 16, from what passes a plain case"));
}

TEST_F(Audit, TheGateFailsOnlyForWhatIsNew) {
  const MadeUpAiter tree;
  const std::string path = "hsa/gfx950/pa/decode.co";
  const std::string sound = tree.commit();
  tree.place("overreading-decode", path);
  const std::string faulty = tree.commit();
  tree.write(path, read_file(made_up_kernel("overreading-decode")) + "more");
  const std::string rebuilt = tree.commit();
  const auto gate = [&](const std::string& since, const std::string& rev, int exit_code) {
    const auto report = audit(tree.flags() + few + "--since " + since + " --rev " + rev, exit_code);
    EXPECT_EQ(paths_in(report["binaries"]), Words{path});
    // The faulty kernel also stores the byte that it read, in the lowest bits of O.
    EXPECT_EQ(report["binaries"][0]["output"]["changed"] == 0, rev == rebuilt);
    EXPECT_GT(report["binaries"][0]["output"]["compared"], 0);
    expect_commands_to_fail(report["binaries"][0]);
    return findings_in(report["binaries"][0]);
  };
  EXPECT_EQ(gate(sound, faulty, 1), Words{"new " + overread});
  EXPECT_EQ(gate(faulty, rebuilt, 0), Words{"same " + overread});
  EXPECT_EQ(gate(faulty, sound, 0), Words{"fixed " + overread});
  EXPECT_TRUE(
      contains(out("pa-sweep audit --since HEAD" + tree.flags()), "PASSED: no binary changed."));
}

TEST_F(Audit, AFaultInAnAddedBinaryIsNew) {
  copy("decode", "old/a.co");
  copy("decode", "new/moved/a.co");
  copy("overreading-masked", "new/b.co");
  const auto report = audit("--kernel new --since old --qlen 2" + few, 1);
  EXPECT_EQ(paths_in(report["binaries"]), Words{"DIR/new/b.co"});
  EXPECT_EQ(findings_in(report["binaries"][0]), Words{"new " + overread});
}

TEST_F(Audit, TheGateFollowsARenameAndNamesARemoval) {
  const MadeUpAiter tree;
  const std::string folder = "hsa/gfx950/pa/";
  tree.place("overreading-decode", folder + "decode.co");
  tree.commit();
  std::filesystem::remove(tree.path() + "/" + folder + "decode.co");
  std::filesystem::remove(tree.path() + "/" + folder + "persistent.co");
  tree.write(folder + "renamed.co", read_file(made_up_kernel("overreading-decode")) + "more");
  tree.commit();
  const std::string gate = tree.flags() + few + "--rev HEAD --since HEAD^ --path ";
  EXPECT_EQ(findings_in(audit(gate + "renamed.co", 0)["binaries"][0]), Words{"same " + overread});
  EXPECT_EQ(audit(gate + folder + "persistent.co", 0)["not_audited"][0]["reason"], "removed");
}

TEST_F(Audit, ABaselineThatCannotRunExcusesNoPlainFault) {
  copy("overreading-decode", "new.co");
  copy("decode", "other-chip.co", "gfx942");
  EXPECT_EQ(findings_in(audit("--kernel new.co --since other-chip.co" + few, 1)["binaries"][0]),
            Words{"new " + overread});
  write("text", "no binary");
  EXPECT_TRUE(contains(refusal("pa-sweep audit --kernel new.co --since text"), "--since"));

  const MadeUpAiter tree;
  tree.place("decode", "hsa/gfx950/pa/decode.co", "gfx942");
  tree.commit();
  tree.place("overreading-decode", "hsa/gfx950/pa/decode.co");
  const Words found = findings_in(audit(tree.flags() + few + "--since HEAD", 1)["binaries"][0]);
  ASSERT_EQ(found.size(), 2U);
  EXPECT_TRUE(found[0].starts_with("fixed ERROR"));
  EXPECT_EQ(found[1], "new " + overread);
}

TEST_F(Audit, SaysWhenItComparedNoOutput) {
  copy("decode", "a.co");
  EXPECT_TRUE(
      contains(out("pa-sweep audit --kernel a.co --check off" + few), "no output was compared"));
}

TEST_F(Audit, ResumeTriesAgainWhatEndedInError) {
  copy("decode", "a.co");
  script("flaky", "case $* in *--poison*) exit 3;; esac; exec pa-repro \"$@\"");
  out("PA_REPRO=$PWD/flaky pa-sweep audit --kernel a.co --out r" + few, 125);
  out("pa-sweep audit --resume --out r");
}

TEST_F(Audit, ResumesWithoutRunningACaseTwice) {
  const std::string report = out(three() + "--out r", 1);
  const Words cells = records("r/results.jsonl", {"/id"});
  out("rm r/binaries/3.json && sed -i '/c[.]co.*--poison/d' r/results.jsonl");
  EXPECT_LT(records("r/results.jsonl", {"/id"}).size(), cells.size());
  EXPECT_TRUE(contains(out("pa-sweep report r"), "c.co: its audit never finished"));
  EXPECT_EQ(out("cd k && pa-sweep audit --resume --out ../r", 1), report);
  EXPECT_EQ(records("r/results.jsonl", {"/id"}), cells);

  EXPECT_TRUE(contains(refusal(three() + "--out r"), "already has results"));
  EXPECT_TRUE(contains(refusal("pa-sweep run --bs 1 --resume --out r"), "it holds an audit"));
  copy("decode", "k/a.co");
  EXPECT_TRUE(contains(refusal("pa-sweep audit --resume --out r"), "have changed"));
}

TEST_F(Audit, ShardsMergeIntoTheWhole) {
  out(three() + "--shard 1/2 --out shards/1", 1);
  EXPECT_TRUE(contains(out("pa-sweep report shards"), "b.co: its audit never finished"));
  out(three() + "--shard 2/2 --out shards/2", 0);
  EXPECT_EQ(out("pa-sweep report shards"), out(three(), 1));
}

TEST_F(Audit, ASlurmRunGivesTheSameReportAsALocalOne) {
  const ProcessResult slurm = sh(shell_quote(source_dir + "/scripts/with-local-slurm.sh") + " " +
                                 three() + "--slurm --shards 2 --out r");
  if (slurm.exit_code == 77) GTEST_SKIP() << slurm.err;
  EXPECT_EQ(slurm.exit_code, 1) << slurm.err;
  EXPECT_EQ(slurm.out, out(three(), 1));
}

TEST_F(Audit, ASweepReportsItsCoverageOnRequest) {
  const std::string run = "pa-sweep run --device sim --bs 1 --ctx 20 --n-repeat 1 --json ";
  const auto gaps = [&](const std::string& flags, int exit_code = 0) {
    int64_t count = 0;
    const auto report = nlohmann::json::parse(out(run + "--coverage " + flags, exit_code));
    for (const auto& gap : report.at("coverage").at(0).at("gaps")) count += gap[1].get<int64_t>();
    return count;
  };
  EXPECT_EQ(json_at(out(run), "/coverage"), "-");
  EXPECT_LT(gaps("--soft-cap 0,50 --out r"), gaps("--soft-cap 0"));
  EXPECT_TRUE(contains(out("pa-sweep report r"), "instructions ran. Not reached: 0x"));
  // What ran before a fault is kept.
  EXPECT_GT(gaps("--kernel specimen:q-overread", 1), gaps("--kernel specimen:q-overread --qlen 4"));
  EXPECT_TRUE(contains(refusal(run + "--coverage --exec true"), "--exec"));
}

}  // namespace
}  // namespace pa::test
