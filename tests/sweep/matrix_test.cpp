// Axes, matrix files and plans, through `pa-sweep run --list`.
#include <algorithm>
#include <set>

#include "support/text.hpp"
#include "sweep/matrix/axis.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

class Matrix : public testing::Test, protected Scratch {
 protected:
  /// The plan, with each cell as `pattern` spells it.
  std::string list(const std::string& arguments, const std::string& pattern = "{bs} {ctx} {qlen}") {
    std::string text;
    const std::string plan = out("pa-sweep run --list --exec 'x " + pattern + "' " + arguments);
    for (const std::string& line : split(plan, "\n")) {
      text += (text.empty() ? "" : "; ") + line.substr(2);
    }
    return text;
  }

  std::string toml_error(const std::string& text) {
    write("m.toml", text);
    return refusal("pa-sweep run m.toml --list");
  }

  std::string csv(const std::string& text) {
    write("m.csv", text);
    return list("m.csv", "{bs} {ctx} {kv-dtype}");
  }

  std::string csv_error(const std::string& text) {
    write("m.csv", text);
    return refusal("pa-sweep run m.csv --list");
  }
};

TEST_F(Matrix, AnAxisTakesListsRangesStepsAndFactors) {
  EXPECT_EQ(list("--bs 32,64,124..126", "{bs}"), "32; 64; 124; 125; 126");
  EXPECT_EQ(list("--ctx 128..1k:x2", "{ctx}"), "128; 256; 512; 1024");
  EXPECT_EQ(list("--qlen 1..8:2", "{qlen}"), "1; 3; 5; 7");
  EXPECT_EQ(list("--Batch_Size '[2, 1, 2]' --bs 2^3", "{bs}"), "2; 1; 8");
  EXPECT_EQ(list("--kv-dtype FP8,torch.bfloat16", "{kv-dtype}"), "fp8; bf16");
  EXPECT_EQ(list("--seed 9223372036854775806..9223372036854775807:5", "{seed}"),
            "9223372036854775806");
}

TEST_F(Matrix, AListIsOneValueUntilItsFlagIsRepeated) {
  EXPECT_EQ(list("--seq-lens 1:5,2:9 --seq-lens '[(3, 16)]'", "{seq-lens}"), "1:5,2:9; 3:16");
}

TEST_F(Matrix, ABadAxisNamesItsCause) {
  const auto error = [&](const std::string& flags) {
    return refusal("pa-sweep run --list " + flags);
  };
  EXPECT_EQ(error("--bs 8..2"), "--bs: the range '8..2' runs backwards");
  EXPECT_EQ(error("--bs 1..8:0"), "--bs: the range '1..8:0' never advances");
  EXPECT_EQ(error("--ctx 0..8:x2"), "--ctx: the range '0..8:x2' never advances");
  EXPECT_EQ(error("--bs 124-130"), "--bs: write the range '124-130' as 124..130");
  EXPECT_EQ(error("--ctx 1,024"),
            "--ctx: commas separate the values of an axis; for one number write 1024");
  EXPECT_EQ(error("--bs 0..4"), "--bs: 0 is outside 1 to 1,048,576");
  EXPECT_EQ(error("--kernel ''"), "--kernel needs a value");
  EXPECT_EQ(error("--kernel caf\xe9.co"),
            "--kernel: 'DIR/caf\ufffd.co' is not UTF-8, or has a control character");
}

TEST_F(Matrix, OneOverTheLimitIsRefusedButCanBeSampled) {
  const std::string axes = "--bs 1..100000 --ctx 16..100015 --seed 1..100";
  EXPECT_EQ(refusal("pa-sweep run --list " + axes),
            "the matrix has 1,000,000,000,000 cells and the limit is 1,000,000; narrow it or give "
            "--sample N");
  EXPECT_EQ(refusal("pa-sweep run --list --seed 0..2^62"),
            "--seed: the range '0..2^62' passes the limit of 1,000,000 cells");
  const std::string sample = list(axes + " --sample 5");
  EXPECT_EQ(split(sample, ";").size(), 5);
  EXPECT_EQ(list(axes + " --sample 5"), sample);
  EXPECT_NE(list(axes + " --sample 5 --sample-seed 1"), sample);
  EXPECT_EQ(list("--bs 1..3 --sample 9", "{bs}"), "1; 2; 3");
}

TEST_F(Matrix, ShardsPartitionTheCellsEvenlyWhateverTheirOrder) {
  for (const int count : {2, 7, 40}) {
    std::multiset<std::string> seen;
    for (int i = 1; i <= count; ++i) {
      const std::string shard = " --shard " + std::to_string(i) + "/" + std::to_string(count);
      const auto cells = split(list("--bs 1..10 --qlen 1..3" + shard), ";");
      EXPECT_NEAR(static_cast<double>(cells.size()), 30.0 / count, 0.99);
      seen.insert(cells.begin(), cells.end());
      if (i > 1) continue;
      EXPECT_TRUE(
          std::ranges::is_permutation(cells, split(list("--qlen 3,2,1 --bs 1..10" + shard), ";")));
    }
    EXPECT_TRUE(std::ranges::is_permutation(seen, split(list("--bs 1..10 --qlen 1..3"), ";")));
  }
  EXPECT_EQ(refusal("pa-sweep run --list --shard 0/4"),
            "--shard: '0/4' is not I/N with I from 1 to N, such as 1/4");
}

const char* const example = R"(
[base]
ctx = 64
[[grid]]
bs = [1, "2..3"]
[[grid]]
bs = 3
qlen = [3, 4]
[[case]]
bs = 9
ctx = 32
[[control]]
name = "short"
bs = 2
ctx = 16
)";

TEST_F(Matrix, GridsAddUpAndASharedCellRunsOnce) {
  write("m.toml", example);
  EXPECT_EQ(list("m.toml"), "1 64 3; 2 64 3; 3 64 3; 3 64 4; 9 32 3; 2 16 3  # control short");
}

TEST_F(Matrix, FlagsOverrideAllButWhatMakesAControl) {
  write("m.toml", example);
  EXPECT_EQ(list("m.toml --ctx 8 --qlen 1"), "1 8 1; 2 8 1; 3 8 1; 9 8 1; 2 16 1  # control short");
}

TEST_F(Matrix, AKernelFromTheFlagsReplacesTheFilesHoweverItWasNamed) {
  write("m.toml", "[base]\naiter = 'a'\nrev = 'main'\nbs = 1\n");
  EXPECT_EQ(out("pa-sweep run m.toml --list --kernel k.co"),
            "pa-repro --kernel DIR/k.co --bs 1 --ctx 6724 --qlen 3 --kv-dtype fp8\n");
}

TEST_F(Matrix, PathsAreTakenFromTheFileAndPatternsMatch) {
  write("sub/b 1.co", "");
  write("sub/b2.co", "");
  write("sub/m.toml", "[base]\nkernel = ['b*.co', '../c.co', 'specimen:q-overread']\n");
  EXPECT_EQ(list("sub/m.toml", "{kernel}"),
            "'DIR/sub/b 1.co'; DIR/sub/b2.co; DIR/c.co; specimen:q-overread");
}

TEST_F(Matrix, ArraysMakeAxesOfListValuedFields) {
  write("m.toml", R"([[grid]]
seq-lens = [[1, 213], [3, 16]]
poison = ["none", ["v-tail", "k-tail"]]
[[grid]]
seq-lens = ["1:2,3:4", [[5, 6]]]
page-ids = [[65535, 65536]]
)");
  EXPECT_EQ(list("m.toml", "{seq-lens} {poison} {page-ids}"),
            "1:213,3:16 none random; 1:213,3:16 k-tail,v-tail random; "
            "1:2,3:4 none 65535,65536; 5:6 none 65535,65536");
}

TEST_F(Matrix, TomlWorksAsWindowsSavesItAndInAnyLetterCase) {
  write("m.TOML", "\xef\xbb\xbf[Base]\r\nCTX_LEN = '1k'\r\n[[GRID]]\r\nBatch_Size = [1, 2.0]\r\n");
  EXPECT_EQ(list("m.TOML"), "1 1024 3; 2 1024 3");
}

TEST_F(Matrix, ATomlMistakeNamesItsLine) {
  EXPECT_EQ(toml_error("[[grid]]\nbs = 1\nqlne = 3\n"),
            "m.toml:3: unknown field 'qlne'; did you mean 'qlen'?");
  EXPECT_EQ(toml_error("[[grids]]\nbs = 1\n"),
            "m.toml:1: unknown key 'grids'; did you mean 'grid'?");
  EXPECT_EQ(toml_error("bs = 1\n"), "m.toml:1: 'bs' belongs under [base] or [[grid]]");
  EXPECT_EQ(toml_error("[base]\nbs = 1\nbatch = 2\n"), "m.toml:3: bs is set twice");
  EXPECT_EQ(toml_error("[base]\nbs = []\n"), "m.toml:2: the array is empty");
  EXPECT_EQ(toml_error("[[expect]]\nverdict = 'OK'\n"),
            "m.toml:2: a known finding is CRASH, WRONG, HANG or FLAKY, not OK");
  EXPECT_EQ(toml_error("\n[[case]]\nctx = 2\n"),
            "m.toml:2: --qlen 3 is more than --ctx 2, which includes the query tokens");
  EXPECT_EQ(toml_error(""), "m.toml has no [base], [[grid]] or [[case]]");
  EXPECT_TRUE(contains(toml_error("[base]\nbs = 1..8\n"), "m.toml:2: "));
}

TEST_F(Matrix, AnImpossibleCellIsSkippedInPlainSight) {
  EXPECT_TRUE(
      contains(out("pa-sweep run --exec true --ctx 2,3 --out r"), "2 cells: 1 OK, 1 SKIP."));
  EXPECT_EQ(
      records("r/results.jsonl", {"/verdict", "/reason"}),
      Words({"OK exit status 0",
             "SKIP impossible: --qlen 3 is more than --ctx 2, which includes the query tokens"}));
  EXPECT_EQ(refusal("pa-sweep run --ctx 1,2 --list"),
            "--qlen 3 is more than --ctx 1, which includes the query tokens");
}

TEST_F(Matrix, CsvWorksAsSpreadsheetsSaveIt) {
  for (const char* text :
       {"bs,ctx,kv-dtype\n1,1024,fp8\n2,64,bf16\n",
        "\xef\xbb\xbf"
        "Batch Size;CTX_LEN;KV Cache Dtype\r\n1;1024;FP8\r\n2;64;bfloat16",
        "Shapes from production,,\n,,\nbs,ctx,kv_dtype,,\n\n1,\"1,024\",,,\n,,\n2,64.0,bf16\n",
        "sep=\t\n# "
        "exported\nbs\tctx\tkv-dtype\tnotes\n1\t1\u00a0024\tfp8\t\"a\n\"\"b\"\n2\t64\tbf16\n",
        "name,bs,ctx,kv-dtype,Remarks\na,1,1024,fp8,x\nb,2,64,bf16\nTotal,3,1088\n",
        ",bs,ctx,kv-dtype\n0, 1, 1k, fp8\n,bs,ctx,kv-dtype\n1, 2, 64, bf16\n"}) {
    EXPECT_EQ(csv(text), "1 1024 fp8; 2 64 bf16") << text;
  }
  EXPECT_EQ(csv("name,role,bs\na,,1..2\nb,Control,3\n"),
            "1 6724 fp8; 2 6724 fp8; 3 6724 fp8  # control b");
}

TEST_F(Matrix, EachOfSeveralJoinedFilesKeepsItsRows) {
  for (const char* text : {"bs,ctx\n1,1024\nbs,ctx,kv-dtype\n2,64,bf16\n",
                           "ctx,bs\n1024,1\n\ufeffkv-dtype,bs,ctx\nbf16,2,64\n",
                           "name,bs,ctx\nwindow,1,1024\nname,ctx,bs,kv-dtype\nsinks,64,2,bf16\n"}) {
    EXPECT_EQ(csv(text), "1 1024 fp8; 2 64 bf16") << text;
  }
  EXPECT_EQ(csv_error("bs,ctx\n1,9\nbs,ctx,qlne\n2,9,1\n").substr(0, 29),
            "m.csv:3: unknown field 'qlne'");
}

TEST_F(Matrix, ARowAboveTheHeaderIsPointedOut) {
  write("m.csv", "1,16\n2,16\nbs,ctx\n3,16\n");
  EXPECT_TRUE(contains(sh("pa-sweep run m.csv --list").err,
                       "m.csv:1 is above the header, so it is no case\n"
                       "pa-sweep: warning: m.csv:2 is above the header"));
}

TEST_F(Matrix, RangesAreCountedBeforeTheyAreWrittenOut) {
  const std::string too_many =
      "the matrix's ranges have 180,000,000 values in all, and the limit is 1,000,000 cells; "
      "narrow "
      "them";
  out("(echo ctx; yes 1..900000 | head -200) >ranges.csv; (echo bs; seq 200) >rows.csv");
  out("(echo \"base.ctx = '1..900000'\"; seq -f '[[case]]\nbs = %g' 200) >base.toml");
  for (const std::string matrix : {"ranges.csv", "rows.csv --ctx 1..900000", "base.toml"})
    EXPECT_EQ(refusal("pa-sweep run --list " + matrix), too_many);
  EXPECT_EQ(split(list("rows.csv --ctx 9..20000 --sample 3"), ";").size(), 3);
  EXPECT_EQ(list("ranges.csv --ctx 9,3..4,7", "{ctx}"), "9; 3; 4; 7");
}

TEST_F(Matrix, ACsvMistakeNamesItsLine) {
  EXPECT_EQ(
      csv_error("bs,qlne\n1,2\n"),
      "m.csv:1: unknown field 'qlne'; did you mean 'qlen'? (a column whose name starts with # "
      "is passed over)");
  EXPECT_EQ(csv_error("bs,ctx\n1,1,024\n"),
            "m.csv:2: '024' is in column 3, which has no name; quote a value that has commas");
  EXPECT_EQ(csv_error("bs;ctx\n\n1;1.024\n"),
            "m.csv:3: --ctx: '1.024' could be a fraction or thousands; write it without the point");
  EXPECT_EQ(csv_error("bs,ctx\n1,\"64\n2,64\n"), "m.csv:2: a quote is never closed");
  EXPECT_EQ(csv_error("1,2\n"), "m.csv has no header row of field names, such as bs,ctx,qlen");
  EXPECT_EQ(csv_error("bs,ctx\n"), "m.csv has a header and no cases");
}

TEST(FoldNumbers, GivesAnAxisThatReadsBackTheSame) {
  const std::vector<int64_t> numbers{1,   2,   32,  64,  128, 256, 512, 600,
                                     601, 602, 700, 710, 720, 730, 740};
  const std::string text = join(sweep::fold_numbers(numbers), ",");
  EXPECT_EQ(text, "1,2,32..512:x2,600..602,700..740:10");
  sweep::Axis axis{&field("ctx")};
  axis.add_values(text, "");
  axis.expand_ranges();
  EXPECT_TRUE(
      std::ranges::equal(axis.values, numbers, {}, [](auto& it) { return std::stoll(it); }));
}

}  // namespace
}  // namespace pa::test
