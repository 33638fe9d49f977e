// Tables, formats and diffs, over sweeps of small scripts.
#include "support/text.hpp"
#include "sweep/escape.hpp"
#include "sweep/report/folded_commands.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

class Report : public testing::Test, protected Scratch {
 protected:
  /// Sweeps `flags` with cells that are WRONG where the shell's arithmetic `fails` holds.
  std::string sweep(const std::string& fails, const std::string& flags) const {
    script("cell", "bs=$1 ctx=$2 qlen=$3; exit $((" + fails + "))");
    return sh("pa-sweep run --exec './cell {bs} {ctx} {qlen}' --jobs 2 " + flags).out;
  }

  static std::string first_table(const std::string& report) {
    return report.substr(0, report.find("\n\n") + 1);
  }

  void sweep_with_every_standing() const {
    write("m.toml", R"(title = "Night"
base = { ctx = 16, qlen = 1 }
grid = [{ name = "Batches", bs = [1, 2], qlen = [1, 2] }]
control = [{ name = "fine", bs = 3 }, { name = "sibling", bs = 4, qlen = 2 }]
expect = [{ where = { bs = [2, 4] }, verdict = "WRONG", reason = "old bug" }]
)");
    sweep("qlen == 2", "m.toml --out r");
  }
};

TEST_F(Report, Text) {
  sweep_with_every_standing();
  EXPECT_EQ(out("pa-sweep report r --exit-code", 1), R"(Night

Batches (ctx 16)
  qlen \ bs  1      2
  1          OK     OK
  2          WRONG  WRONG

Negative controls, which must be OK
  name     bs  qlen  verdict
  fine     3   1     OK
  sibling  4   2     WRONG

Failed controls
  # WRONG: the program reports a failure: exit status 1 (1 cell)
  ./cell 4 16 2  # sibling

Unexpected findings
  # WRONG: the program reports a failure: exit status 1 (1 cell)
  ./cell 1 16 2

Known findings that stopped failing
  # OK: exit status 0; known as: old bug (1 cell)
  ./cell 2 16 1

Known findings
  # WRONG: the program reports a failure: exit status 1; known as: old bug (1 cell)
  ./cell 2 16 2

What ran
- command: ./cell {bs} {ctx} {qlen}
- no positive control

Summary
- 4 cells: 2 OK, 2 WRONG. Negative controls: 1 of 2 OK.
- WRONG at qlen 2, and in no other cell.

FAILED: 1 failed control, 1 unexpected finding, 1 known finding, 1 known finding that stopped failing.
)");
}

TEST_F(Report, FoldsKnownFindingsThatDifferInOneNumber) {
  write("m.toml", R"(grid = [{ bs = [1, 2, 3, 4, 5, 9], ctx = 16 }, { bs = 9, ctx = [17, 18] }]
expect = [{ verdict = "WRONG" }]
)");
  const std::string run = "pa-sweep run m.toml --exec 'false --bs {bs} --ctx {ctx}'";
  EXPECT_TRUE(contains(out(run), R"((8 cells)
  false --bs 1 --ctx 16
  # and the same with --bs 2..5 and 9
  false --bs 9 --ctx 17
  false --bs 9 --ctx 18

)"));
  // In a file or a pipe, a finding that is news keeps its own line.
  EXPECT_TRUE(contains(out("pa-sweep run --bs 1..6 --exec 'false --bs {bs}'", 1),
                       "  false --bs 5\n  false --bs 6\n"));
}

TEST(FoldedCommands, StopAtTheFirstThatDiffersOtherwise) {
  const auto count = [](const std::string& fifth) {
    return sweep::fold_first(Words{"a --n 1 --k x", "a --n 2 --k x", "a --n 4 --k x",
                                   "a --n 3 --k x", fifth, "a --n 9 --k x"})
        .count;
  };
  EXPECT_EQ(count("a --n 5 --k x"), 6);
  for (const char* other : {"a --n 5 --k y", "a --n 1 --k 2", "a --n 5x --k x", "a --n 5",
                            "a --n 5 --k x  # name", "b --n 1 --k x", "a --n 1 --k x"}) {
    EXPECT_EQ(count(other), 4) << other;
  }
}

TEST_F(Report, OtherFormatsAgree) {
  sweep_with_every_standing();
  EXPECT_TRUE(contains(out("pa-sweep report r --format md"), R"(### Batches (ctx 16)

| qlen \\ bs | 1         | 2         |
| ---------- | --------- | --------- |
| 1          | OK        | OK        |
| 2          | **WRONG** | **WRONG** |
)"));
  EXPECT_EQ(out("pa-sweep report r --format csv | cut -d, -f2-6,10,12"),
            R"(role,name,bs,ctx,qlen,verdict,status
cell,Batches,1,16,1,OK,passed
cell,Batches,1,16,2,WRONG,unexpected
cell,Batches,2,16,1,OK,stopped-failing
cell,Batches,2,16,2,WRONG,known
control,fine,3,16,1,OK,passed
control,sibling,4,16,2,WRONG,failed-control
)");
  EXPECT_EQ(json_at(out("pa-sweep report r --format json"), "/counts"),
            R"({"error":0,"failed-control":1,"known":1,"missing":0,"passed":2,"skipped":0,)"
            R"("stopped-failing":1,"unexpected":1})");
  EXPECT_TRUE(
      contains(out("pa-sweep report r --format junit"),
               R"(<testsuite name="Night" tests="6" failures="2" errors="0" skipped="1">)"));
}

TEST_F(Report, ExitCodesKeepFindingsErrorsAndIdlenessApart) {
  write("m.toml", "grid = [{ bs = [1, 2] }]\nexpect = [{ where.bs = 1 }]\n");
  const auto conclusion = [&](const std::string& status, int exit_code) {
    const std::string command = "pa-sweep run m.toml --exec 'sh -c \"exit $((" + status + "))\"'";
    return split(out(command, exit_code), "\n").back();
  };
  EXPECT_EQ(conclusion("{bs} == 1", 0), "PASSED: 1 known finding.");
  EXPECT_EQ(conclusion("0", 0), "PASSED: 1 known finding that stopped failing.");
  EXPECT_EQ(conclusion("{bs}", 125), "INCOMPLETE: 1 cell in ERROR, 1 known finding.");
  EXPECT_EQ(conclusion("3 - {bs}", 1), "FAILED: 1 unexpected finding, 1 cell in ERROR.");
  EXPECT_EQ(conclusion("77", 125), "INCOMPLETE: nothing ran, 2 of 2 cells skipped.");
}

TEST_F(Report, AKnownFindingOnQlenDoesNotExcuseARaggedBatch) {
  write("m.toml", "case = [{ seq-lens = '1:5' }]\nexpect = [{ where.qlen = 3 }]\n");
  EXPECT_TRUE(contains(out("pa-sweep run m.toml --exec false", 1), "1 unexpected finding."));
}

TEST_F(Report, ADenseAxisFoldsIntoIntervals) {
  const std::string report = sweep("ctx > 240 && ctx < 256", "--bs 1,2 --ctx 200..300");
  EXPECT_EQ(first_table(report), R"(  ctx \ bs  1      2
  200..240  OK     OK
  241..255  WRONG  WRONG
  256..300  OK     OK
)");
  EXPECT_TRUE(
      contains(report, "- WRONG at ctx 241..255, at every bs tried, and in no other cell.\n"));
}

TEST_F(Report, TwoDenseAxesFoldBothWays) {
  EXPECT_EQ(first_table(sweep("bs > 4 && ctx == 20", "--bs 1..17 --ctx 11..30")),
            R"(  ctx \ bs  1..4  5..17
  11..19    OK    OK
  20        OK    WRONG
  21..30    OK    OK
)");
}

TEST_F(Report, APivotSumsUpTheOtherAxes) {
  sweep("bs == 2 && qlen == 3 && ctx > 8", "--bs 1,2 --ctx 8,16,32 --qlen 2,3 --out r");
  EXPECT_TRUE(contains(out("pa-sweep report r --pivot bs,qlen"), R"(  bs \ qlen  2   3
  1          OK  OK
  2          OK  WRONG (2 of 3)

Each entry is the worst over ctx.
)"));
  EXPECT_EQ(refusal("pa-sweep report r --pivot bs,seed"),
            "--pivot: seed is not an axis of this sweep");
}

TEST_F(Report, NoTriggerIsStatedForAScatter) {
  const std::string report = sweep("bs == qlen", "--bs 1..3 --qlen 1..3");
  EXPECT_TRUE(contains(report, "- 9 cells: 6 OK, 3 WRONG.\n\nFAILED"));
}

TEST(Escapes, KeepTextAsText) {
  using namespace sweep;
  EXPECT_EQ(xml_escaped("<a b=\"c\">&\x01\xff\xc3\xa9"),
            "&lt;a b=&quot;c&quot;&gt;&amp;\ufffd\ufffd\u00e9");
  EXPECT_EQ(markdown_escaped("a|b `c` *d* [e](f) <g> _h_ i_j @k CRASH@0\n#1"),
            R"(a\|b \`c\` \*d\* \[e\](f) &lt;g&gt; \_h\_ i_j @&#8203;k CRASH@0 \#1)");
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell("-cmd"), "'-cmd");
  EXPECT_EQ(csv_cell("-1"), "-1");
  EXPECT_EQ(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(script_escaped(R"("</script>")"), R"("\u003c/script>")");
  EXPECT_EQ(printable("\xc2\x9b \xed\xa0\x80 \xe2\x82"), "\ufffd \ufffd\ufffd\ufffd \ufffd\ufffd");
  EXPECT_EQ(one_line("a\x1b[2J\nb"), "a\ufffd[2J b");
}

class Markup : public Report {
 protected:
  Markup() {
    script("cell", R"(printf 'illegal memory access </script><b id=x>``` \001\377\n'; exit 1)");
    write("m.toml",
          "title = '<img src=x onerror=alert(1)>'\n"
          "case = [{ name = '=SUM(A1) | <i>', bs = 2, symbol = \"it's\" }]\n");
    out("pa-sweep run m.toml --exec './cell {bs} {symbol}' --out r", 1);
  }
};

TEST_F(Markup, StaysTextInEveryFormat) {
  EXPECT_TRUE(contains(out("pa-sweep report r --format csv"), ",'=SUM(A1) | <i>,"));
  EXPECT_EQ(json_at(out("pa-sweep report r --format json"), "/cells/0/name"), "=SUM(A1) | <i>");
  const std::string markdown = out("pa-sweep report r --format markdown");
  EXPECT_TRUE(contains(markdown, "| =SUM(A1) \\| &lt;i&gt; |"));
  EXPECT_TRUE(contains(markdown, "\n````sh\n# CRASH: illegal memory access </script><b id=x>``` "));
  EXPECT_TRUE(contains(out("pa-sweep report r --format junit"),
                       "&lt;/script&gt;&lt;b id=x&gt;``` \ufffd\ufffd"));
}

TEST_F(Markup, AClickInABrowserShowsTheFaultAndTheCommand) {
  if (!find_program("chromium")) GTEST_SKIP() << "chromium is not installed";
  write("page.html", out("pa-sweep report r --format html") + R"(<script>
    const shown = () => document.getElementById("panel").offsetHeight > 0;
    const lines = [shown()];
    document.querySelector("td button.crash").click();
    lines.push(shown(), document.querySelectorAll("img, i, b, [src], [href]").length);
    for (const part of document.querySelectorAll("h1, #detail, #command")) lines.push(part.innerText);
    document.getElementById("close").click();
    document.documentElement.textContent = ["", ...lines, shown(), ""].join("\n");
  </script>)");
  // The page is ours and local, and the sandbox cannot start as root or in most containers.
  const std::string dom =
      out("HOME=$PWD timeout 120 chromium --headless --no-sandbox --disable-gpu "
          "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
          "--user-data-dir=profile --dump-dom \"file://$PWD/page.html\"");
  EXPECT_TRUE(
      contains(dom,
               "\nfalse\ntrue\n0\n&lt;img src=x onerror=alert(1)&gt;\n"
               "CRASH  illegal memory access &lt;/script&gt;&lt;b id=x&gt;``` \ufffd\ufffd\n\n"
               "./cell 2 'it'\\''s'\nfalse\n"));
}

class Diff : public Report {
 protected:
  /// A night in which cell N exits with the Nth of `statuses`.
  void night(const std::string& name, const std::string& statuses, const std::string& flags = "") {
    script("cell", "n=$1; set -- " + statuses + "; shift $((n - 1)); exit $1");
    sh("pa-sweep run --exec './cell {bs}' --bs 1.." + std::to_string(split(statuses, " ").size()) +
       " --out " + name + " " + flags);
  }
};

TEST_F(Diff, SortsChangesAndNeverCallsAnErrorAFix) {
  night("old", "0 0 1 1 1 1 1");
  night("new", "0 1 0 1 139 2");
  const std::string text = out("pa-sweep diff old new", 1);
  EXPECT_EQ(text.substr(0, text.find("Binaries that changed\n- DIR/cell (sha256 ")), R"(old -> new

New findings
  # OK -> WRONG: the program reports a failure: exit status 1
  ./cell 2
  # WRONG -> CRASH: killed by SIGSEGV
  ./cell 5

Fixed
  # WRONG -> OK
  ./cell 3

No longer judged
  # WRONG -> ERROR: exit status 2, with no known fault message
  ./cell 6
  # WRONG -> not in the matrix
  ./cell 7

No longer in the matrix
  # WRONG -> not in the matrix
  ./cell 7

)");
  EXPECT_EQ(json_at(out("pa-sweep diff old new --json", 1), "/new/0/cell"), "bs=2");
}

TEST_F(Diff, ExitsWithZeroOnlyWhenNothingIsNewOrLost) {
  night("old", "0 1");
  night("fixed", "0 0");
  night("broken", "2 1");
  EXPECT_TRUE(contains(out("pa-sweep diff old fixed"), "0 new, 1 fixed, 0 changed, 0 as before"));
  EXPECT_TRUE(contains(out("pa-sweep diff old broken", 125), "1 no longer judged"));
}

TEST_F(Diff, PairsCellsAcrossBuildsAndSeedsButNotAcrossPlacements) {
  night("old", "0 1", "--kernel 1/a.co,1/b.co --seed 1");
  night("new", "0 1", "--kernel 2/a.co,2/b.co --seed 2");
  night("plain", "0 0", "--kernel 1/a.co,1/b.co --seed 1 --placement plain");
  const std::string text = out("pa-sweep diff old new");
  EXPECT_TRUE(contains(text, "- kernel: DIR/1/b.co -> DIR/2/b.co\n"));
  EXPECT_TRUE(contains(text, "0 new, 0 fixed, 0 changed, 2 as before; 4 cells compared."));
  EXPECT_TRUE(contains(out("pa-sweep diff old plain", 125), "0 fixed"));
}

}  // namespace
}  // namespace pa::test
