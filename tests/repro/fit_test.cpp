// --fit, and what the tool says of a binary's limits.
#include <set>

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "repro/case/command.hpp"
#include "support/text.hpp"
#include "tests/common/made_up_aiter.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

class Fit : public testing::Test {
 protected:
  Record run(const std::string& flags) const {
    return repro(tree.flags() + "--fit --n-repeat 1 " + flags);
  }

  /// The verdict, and the flags of the record's command from `--bs` up to `--num-blocks`.
  std::string chosen(const std::string& flags) const {
    const Record record = run(flags);
    const std::string command = case_command(record.c);
    const size_t first = command.find("--bs");
    return record.label() + " " + command.substr(first, command.find(" --num-blocks") - first);
  }

  MadeUpAiter tree;
};

TEST_F(Fit, EachBinaryGetsWhatItTakes) {
  EXPECT_EQ(chosen("--path decode.co"), "OK --bs 2 --ctx 316 --qlen 1 --kv-dtype bf16");
  EXPECT_EQ(chosen("--path unmasked.co"), "OK --bs 2 --ctx 316 --qlen 3 --kv-dtype bf16");
  EXPECT_EQ(chosen("--path persistent.co"), "OK --bs 2 --ctx 316 --qlen 4 --kv-dtype fp8");
  EXPECT_EQ(chosen("--path persistent-page-scales.co"),
            "OK --bs 2 --ctx 332 --qlen 2 --kv-dtype fp8 --block-size 32");
  EXPECT_EQ(chosen("--path two-tokens.co --bs 1"),
            "OK --bs 1 --ctx 1324 --qlen 2 --num-q-heads 10 --kv-dtype fp8 --block-size 1024");
}

TEST_F(Fit, AFlagAtItsDefaultCountsAsGiven) {
  EXPECT_EQ(summary(run("--path decode.co --kv-dtype fp8")),
            "SKIP the kernel takes --kv-dtype bf16, not fp8_e4m3");
  EXPECT_EQ(summary(run("--path persistent-page-scales.co --block-size 16")),
            "SKIP the kernel needs block_size == 32, and block_size is 16");
  EXPECT_EQ(run("--path decode.co --num-blocks 8192 --ctx 9").c.num_blocks, 8192);
}

TEST_F(Fit, WhatIsGivenShapesTheRest) {
  EXPECT_EQ(chosen("--path persistent.co --qlen 8 --ctx 9"),
            "OK --bs 2 --ctx 9 --qlen 8 --num-q-heads 4 --kv-dtype fp8");
  EXPECT_EQ(chosen("--path masked.co --ctx 2"), "OK --bs 2 --ctx 2 --qlen 2 --kv-dtype bf16");
  EXPECT_EQ(chosen("--path decode.co --num-q-heads 32 --ctx 9"),
            "OK --bs 2 --ctx 9 --qlen 1 --num-q-heads 32 --num-kv-heads 4 --kv-dtype bf16");
  EXPECT_EQ(chosen("--ctx 9"), "OK --bs 2 --ctx 9 --qlen 3 --kv-dtype bf16");
}

TEST_F(Fit, TheRecordsCommandRerunsTheCaseWithoutIt) {
  tree.place("overreading-decode", "hsa/gfx950/pa/decode.co");
  const std::string json = shell("pa-repro --json --fit --path decode.co" + tree.flags()).out;
  const std::string command = Json::parse(json).at("command");
  EXPECT_EQ(command.find("--fit"), std::string::npos) << command;
  const Json again = Json::parse(shell(command + " --json").out);
  EXPECT_EQ(again.at("label"), "CRASH@0");
  EXPECT_EQ(again.at("case"), Json::parse(json).at("case"));
}

TEST_F(Fit, ContradictionsAreBadInput) {
  for (const auto& [flags, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"--qlen 5 --ctx 4", "--qlen 5 is more than --ctx 4"},
           {"--num-q-heads 3 --num-kv-heads 2", "is not a multiple of"},
           {"--load captured", "give --load or --fit, not both"}}) {
    const ProcessResult result = shell(std::string("pa-repro --fit ") + flags);
    EXPECT_EQ(result.exit_code, 2) << flags;
    EXPECT_NE(result.err.find(message), std::string::npos) << result.err;
  }
}

TEST_F(Fit, AUsersOwnDescriptionIsFittedToo) {
  const Record record =
      simulate("--fit --n-repeat 1 --abi tests/repro/released/persistent.toml --kernel " +
               shell_quote(made_up_kernel("persistent")));
  EXPECT_EQ(summary(record), "OK");
}

TEST_F(Fit, ASweepFitsEachCell) {
  const Sweep sweep("--fit --ctx 9 --n-repeat 1 --path decode.co,persistent-page-scales.co" +
                    tree.flags());
  EXPECT_EQ(sweep.process.exit_code, 0) << sweep.process.out << sweep.process.err;
  std::set<std::string> cells;
  for (const Record& record : sweep.records)
    cells.insert(fmt::format("{} {} {} {}", record.label(), record.c.path, record.c.qlen,
                             record.c.block_size));
  EXPECT_EQ(cells,
            (std::set<std::string>{"OK decode.co 1 16", "OK persistent-page-scales.co 2 32"}));
}

TEST_F(Fit, TriageAndBisectionStartFromTheFittedCase) {
  const std::string good = tree.commit();
  tree.place("overreading-decode", "hsa/gfx950/pa/decode.co");
  const std::string bad = tree.commit();
  const std::string flags = tree.flags() + "--fit --path decode.co --n-repeat 1 ";
  const Json found = Json::parse(shell("pa-sweep bisect --json --old " + good + flags).out);
  EXPECT_EQ(found.at("first"), bad);
  EXPECT_EQ(found.at("after").at("case").at("qlen"), 1);
  const std::string report = shell("pa-sweep triage" + flags).out;
  EXPECT_NE(report.find("--bs 1 --ctx 1 --qlen 1"), std::string::npos) << report;
}

TEST_F(Fit, APathIsTakenAsGitDiffPrintsItAndGivesTheChip) {
  const std::string rev = " --rev " + tree.commit();
  for (const char* path :
       {"hsa/gfx942/pa/decode.co", "a/hsa/gfx942/pa/decode.co", "b/hsa/gfx942/pa/decode.co",
        "./hsa/gfx942/pa/decode.co", "two-tokens.co"}) {
    for (const std::string& where : {std::string(), rev}) {
      const Record record = run(fmt::format("--bs 1 --ctx 9 --path {}{}", path, where));
      EXPECT_EQ(summary(record) + " " + record.kernel.arch, "OK gfx942") << path << where;
    }
  }
  EXPECT_EQ(summary(simulate("--fit --ctx 9 --path b/hsa/gfx942/pa/decode.co --git " +
                             shell_quote(tree.path()))),
            "OK");
  EXPECT_EQ(run("--path hsa/gfx942/pa/decode.co --arch gfx950").verdict, Verdict::error);
}

TEST_F(Fit, ASkipAndAnInspectionSayWhatTheBinaryTakes) {
  const Record record = repro(tree.flags() + "--path decode.co");
  EXPECT_EQ(record.notes.at(0),
            "the kernel takes --dtype bf16; --kv-dtype bf16; --kv-layout aiter; --causal yes or "
            "no; head_size == 128; it takes one query token for each sequence; gqa <= 8; "
            "block_size == 16; --qlen 1; features: q-stride");
  const std::string text = shell("pa-repro --inspect --path persistent.co" + tree.flags()).out;
  for (const char* limit : {"--kv-dtype fp8\n", "block_size == 16\n", "gqa * qlen <= 32\n"})
    EXPECT_NE(text.find(limit), std::string::npos) << text;
}

TEST_F(Fit, AKernelThatOnlyLooksLikeAFamilysIsRefused) {
  const Record record = simulate("--fit --kernel " + shell_quote(made_up_kernel("lookalike")));
  EXPECT_TRUE(summary(record).starts_with(
      "ERROR mla_decode is of no known family (it shares argument names with"))
      << summary(record);
}

}  // namespace
}  // namespace pa::test
