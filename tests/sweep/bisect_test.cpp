// Bisection over repositories that the tests make from the bundled kernels, and over AITER's.
#include "support/text.hpp"
#include "tests/common/aiter.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

const std::string shape = " --device sim --bs 1 --ctx 16 --qlen 3 --n-repeat 1 ";

class Bisect : public testing::Test, protected Scratch {
 protected:
  Bisect() { git("init -q -b main . && git config user.name t && git config user.email t"); }

  std::string git(const std::string& arguments) const {
    return std::string(trim(out("git " + arguments)));
  }

  /// `what` is "good", "bad", "wrong" or "junk", and a digit makes it a distinct build.
  void place(const std::string& what, const std::string& path) const {
    const std::map<char, std::string> names{
        {'g', "paged-attention"}, {'b', "q-overread"}, {'w', "unwritten-rows"}};
    write(path, "");
    if (names.contains(what[0])) {
      out("cp " + shell_quote(build_dir + "/kernels/" + names.at(what[0]) + ".gfx950.co") + " " +
          path);
    }
    out("echo " + what + " >>" + path);
  }

  /// One commit for each of `builds`. Returns their ids.
  Words commit(const std::string& builds, const std::string& path = "k.co") const {
    Words ids;
    for (const std::string& what : split(builds, " ")) {
      place(what, path);
      ids.push_back(
          git("add -A && git commit -q --allow-empty -m " + what + " && git rev-parse HEAD"));
    }
    return ids;
  }

  std::string bisect(const std::string& old_rev, const std::string& flags = "--json",
                     int exit_code = 0) const {
    return out("pa-sweep bisect --git . --path k.co --old " + old_rev + shape + flags, exit_code);
  }
};

TEST_F(Bisect, FindsABreakAndTestsEachBinaryOnce) {
  const Words ids = commit("good good good2 good2 good bad bad bad");
  git("clone -q --bare . bare.git");
  const std::string found = bisect(ids[0], "--json --git bare.git");
  EXPECT_EQ(json_at(found, "/first"), ids[5]);
  EXPECT_EQ(json_at(found, "/before/label"), "OK");
  EXPECT_EQ(json_at(found, "/before/kernel/commit"), ids[4]);
  EXPECT_EQ(json_at(found, "/after/label"), "CRASH@0");
  EXPECT_EQ(json_at(found, "/after/case/rev"), ids[5]);
  EXPECT_EQ(json_at(found, "/runs"), "2");
}

TEST_F(Bisect, TriageGoesOnToTheCommitsThatBroughtAndFixedTheFault) {
  const Words ids = commit("good good2 bad bad2 good3");
  const auto triage = [&](const std::string& rev) {
    return out("pa-sweep triage --json --trials 1 --git . --path k.co --rev " + rev + shape);
  };
  const auto commits_in = [](const std::string& found) {
    return Words{json_at(found, "/brought_by"), json_at(found, "/fixed_by")};
  };
  EXPECT_EQ(commits_in(triage(ids[3])), Words({ids[2], ids[4]}));

  git("checkout -q -b side " + ids[3]);
  const std::string side = commit("bad3")[0];
  const std::string unfixed = triage(side);
  EXPECT_EQ(commits_in(unfixed), Words({ids[2], "null"}));
  EXPECT_TRUE(contains(json_at(unfixed, "/markdown"), "It is in HEAD"));
  git("checkout -q main");
  EXPECT_EQ(commits_in(triage(side)), Words({ids[2], ids[4]}));

  git("checkout -q -b other " + ids[1]);
  const std::string own = commit("bad4")[0];
  git("checkout -q main");
  EXPECT_EQ(commits_in(triage(own)), Words({own, "null"}));
}

TEST_F(Bisect, TriageNamesTheNearestCommitsOfAFaultThatComesAndGoes) {
  const Words ids = commit("good bad good2 bad2 good3 bad3 bad4 bad5 bad6 good4");
  const std::string found =
      out("pa-sweep triage --json --trials 1 --git . --path k.co --rev " + ids[3] + shape);
  EXPECT_EQ(json_at(found, "/brought_by"), ids[3]);
  EXPECT_EQ(json_at(found, "/fixed_by"), ids[4]);
}

TEST_F(Bisect, TriageLooksInsideASquashedPullRequest) {
  const std::string base = commit("bad")[0];
  const Words branch = commit("bad2 good good2");
  git("update-ref refs/pull/7/head HEAD && git reset -q --soft " + base +
      " && git commit -q -m 'Tidy (#7)'");
  const std::string report =
      out("pa-sweep triage --trials 1 --git . --path k.co --rev " + base + shape);
  EXPECT_TRUE(contains(report, "It is fixed by " + git("rev-parse --short=10 HEAD")));
  EXPECT_TRUE(contains(report, "that it squashes, that is " + branch[1].substr(0, 10)));
}

TEST_F(Bisect, FindsAFixAndEndsWithBothCommands) {
  const Words ids = commit("bad1 bad2 junk bad3 good1 good2");
  const std::string text = bisect(ids[0], "");
  EXPECT_TRUE(text.starts_with("Fixed (CRASH@0 -> OK) by\n  " + ids[4])) << text;
  EXPECT_TRUE(contains(text, "pa-repro --git DIR --path k.co --rev " + ids[3]));
  EXPECT_TRUE(contains(text, "pa-repro --git DIR --path k.co --rev " + ids[4]));
}

TEST_F(Bisect, GivesARangeWhenAnErrorHidesTheAnswer) {
  const Words ids = commit("junk1 good junk2 junk2 bad junk3");
  const std::string found = bisect(ids[0], "--json", 125);
  EXPECT_EQ(json_at(found, "/first"), "null");
  EXPECT_EQ(json_at(found, "/range"), "[\"" + ids[2] + "\",\"" + ids[4] + "\"]");
}

TEST_F(Bisect, AllSeesWhatEqualEndsHide) {
  const Words ids = commit("good bad wrong good");
  EXPECT_TRUE(contains(bisect(ids[0], "", 125), "--all also tests what lies between them"));
  const std::string found = bisect(ids[0], "--all --json");
  EXPECT_EQ(json_at(found, "/changes"),
            "[\"" + ids[1] + "\",\"" + ids[2] + "\",\"" + ids[3] + "\"]");
  EXPECT_EQ(json_at(found, "/runs"), "3");
}

TEST_F(Bisect, LooksInsideAMerge) {
  const Words base = commit("good");
  git("checkout -q -b side");
  const Words side = commit("good2 bad1 bad2");
  git("checkout -q main && git commit -q --allow-empty -m other && git merge -q --no-edit side");
  EXPECT_EQ(json_at(bisect(base[0]), "/first"), side[1]);
}

TEST_F(Bisect, FollowsAMovedFileAndNotItsSibling) {
  place("good", "other/k.co");
  const Words ids = commit("good1 bad1", "old/k.co");
  git("rm -q old/k.co");
  commit("bad2");
  const std::string found = bisect(ids[0]);
  EXPECT_EQ(json_at(found, "/first"), ids[1]);
  EXPECT_EQ(json_at(found, "/after/case/path"), "old/k.co");
}

TEST_F(Bisect, SearchesAFolderInNaturalOrder) {
  place("good1", "built/clang-9.co");
  place("good2", "built/clang-10.co");
  place("bad", "built/clang-11.co");
  place("junk", "built/clang-10.co.orig");
  EXPECT_EQ(json_at(out("pa-sweep bisect --binaries built --json" + shape), "/first"),
            "built/clang-11.co");
  EXPECT_EQ(
      json_at(out("pa-sweep bisect --binaries built/clang-11.co built/clang-9.co --json" + shape),
              "/after/label"),
      "OK");
}

TEST_F(Bisect, TrialsCatchAFlakyFault) {
  const Words ids = commit("good1 good2 bad1 bad2 bad3");
  script(".git/flaky", R"sh(echo >>.git/count
[ $(($(wc -l <.git/count) % 3)) = 0 ] || set -- "$@" --slack 1M
exec pa-repro "$@")sh");
  const std::string found =
      out("PA_REPRO=.git/flaky pa-sweep bisect --git . --path k.co --trials 3 "
          "--jobs 1 --json --old " +
          ids[0] + shape);
  EXPECT_EQ(json_at(found, "/first"), ids[2]);
  EXPECT_EQ(json_at(found, "/after/label"), "FLAKY 1/3");
}

TEST_F(Bisect, RefusesARangeThatIsNone) {
  const Words ids = commit("good bad");
  const std::string command = "pa-sweep bisect --git . --path k.co ";
  EXPECT_TRUE(
      contains(refusal(command + "--old main --new main~"), "--old main is not an ancestor"));
  EXPECT_TRUE(contains(refusal(command + "--old nowhere"), "has no revision 'nowhere'"));
  EXPECT_EQ(refusal(command + "--old main~ --path x.co"), "no commit in the range has a file x.co");
  EXPECT_EQ(refusal(command), "give the older end with --old REV");
}

TEST_F(Bisect, GitBisectRunTakesPaReproAsItIs) {
  const Words ids = commit("good1 good2 junk good3 bad1 bad2");
  git("bisect start HEAD " + ids[0] + " && git bisect run pa-repro --kernel k.co" + shape);
  EXPECT_EQ(git("rev-parse refs/bisect/bad"), ids[4]);
}

class BisectOnAiter : public WithAiter {
 protected:
  static std::string first_between(const std::string& old_rev, const std::string& new_rev) {
    const std::string found = Scratch().out(
        "pa-sweep bisect --aiter " + shell_quote(aiter()) + " --old " + old_rev + " --new " +
        new_rev + " --bs 2 --ctx 64 --qlen 3 --kv-dtype fp8 --device sim --json");
    return json_at(found, "/first").substr(0, 10);
  }
};

TEST_F(BisectOnAiter, FindsTheFixOnItsBranch) {
  EXPECT_EQ(first_between("608a694a90", "17a5b1cc90"), "d88a9c12e4");
}

TEST_F(BisectOnAiter, FindsTheFixOnMainAcrossArgumentLayouts) {
  EXPECT_EQ(first_between("34ab196dca", aiter_head), "b847e4d8c8");
}

TEST_F(BisectOnAiter, FindsTheFixOfAnMlaKernel) {
  const std::string found = Scratch().out(
      "pa-sweep bisect --aiter " + shell_quote(aiter()) + " --old 8f90bf5a03 --new " + aiter_head +
      " --mla --persistent --dtype fp8 --num-q-heads 16 --bs 1 --ctx 17 --qlen 1 --page-ids 2^24 "
      "--device sim --json");
  EXPECT_EQ(json_at(found, "/first").substr(0, 10), "ceccccd0bc");
}

TEST_F(BisectOnAiter, FindsAChangeOfTheLauncherUnderAnUnchangedBinary) {
  const std::string found = Scratch().out(
      "pa-sweep bisect --aiter " + shell_quote(aiter()) + " --old 12c7120b86 --new " + aiter_head +
      " --path mla_a16w16_qh8_qseqlen1_gqaratio8_v3.co --arch gfx942 --fit --device sim --json");
  EXPECT_EQ(json_at(found, "/first").substr(0, 10), "44715057b6");
}

}  // namespace
}  // namespace pa::test
