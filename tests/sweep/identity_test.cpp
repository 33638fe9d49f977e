// A case is every binary, description and input file that it runs.
#include <fmt/core.h>

#include "support/text.hpp"
#include "tests/common/made_up_aiter.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

const std::string decode_path = "hsa/gfx950/pa/decode.co";
const std::string masked_path = "hsa/gfx950/pa/masked.co";
/// Call 0 runs masked.co, and call 1 decode.co.
const std::string two_binaries = " --bs 1 --ctx 16 --qlen 2 --kv-dtype bf16 --decode-steps 1 ";

class Identity : public testing::Test, protected Scratch {
 protected:
  std::string run(const std::string& flags, int exit_code = 0) const {
    return out("pa-sweep run --no-positive-controls" + tree.flags() + flags, exit_code);
  }

  /// Another build of the same code.
  void rebuild(const std::string& path) const { out("echo >>" + shell_quote(tree / path)); }

  MadeUpAiter tree;
};

TEST_F(Identity, BisectFollowsTheBinaryThatTheCaseFailsIn) {
  out("pa-repro --device sim --bs 2 --ctx 9 --qlen 1 --kv-dtype bf16 --num-blocks 4 --dump d");
  const std::string oldest = tree.commit();
  tree.place("overreading-decode", decode_path);
  const std::string culprit = tree.commit();
  rebuild(masked_path);
  tree.commit();
  for (const std::string& flags :
       Words{two_binaries, "--kv-dtype bf16 --replay 1:9:1,1:9:3", "--load d"}) {
    const std::string found =
        out(fmt::format("pa-sweep bisect --json --old {}{}{}", oldest, tree.flags(), flags));
    EXPECT_EQ(json_at(found, "/first"), culprit) << flags;
    EXPECT_EQ(json_at(found, "/after/kernel/name"), "decode.co");
  }
}

TEST_F(Identity, DiffNamesAChangeInAnyBinaryOfACase) {
  run(two_binaries + "--out old");
  rebuild(masked_path);
  run(two_binaries + "--out rebuilt");
  tree.place("overreading-masked", masked_path);
  run(two_binaries + "--out broken", 1);
  for (const std::string& diff :
       {out("pa-sweep diff old rebuilt --json"), out("pa-sweep diff old broken --json", 1)}) {
    EXPECT_TRUE(json_at(diff, "/binaries/0").starts_with("masked.co (gfx950")) << diff;
    EXPECT_TRUE(contains(json_at(diff, "/binaries/0"), " -> masked.co"));
    EXPECT_EQ(json_at(diff, "/binaries/1"), "-");
  }
}

TEST_F(Identity, ResumeIsRefusedOnlyWhenOneOfTheBinariesChanged) {
  const std::string table = run(two_binaries + "--out r");
  EXPECT_EQ(out("pa-sweep run --resume --out r"), table);
  rebuild(masked_path);
  EXPECT_TRUE(
      contains(refusal("pa-sweep run --resume --out r"), "the binary masked.co has changed"));
}

TEST_F(Identity, ABinaryOfATreeMayNotChangeBetweenShards) {
  run(two_binaries + "--bs 2 --shard 1/2 --out parts/1");
  rebuild(masked_path);
  run(two_binaries + "--bs 2 --shard 2/2 --out parts/2");
  EXPECT_TRUE(out("pa-sweep report parts --exit-code", 125)
                  .ends_with("INCOMPLETE: masked.co changed during the sweep.\n"));
}

TEST_F(Identity, NorAfterTheLastCellHasReadIt) {
  script("repro", R"(pa-repro "$@"; case "$*" in *--dry-run*) ;; *) echo >>"$FILE" ;; esac)");
  EXPECT_TRUE(out(fmt::format("FILE={} PA_REPRO=./repro pa-sweep run --no-positive-controls{}{}",
                              shell_quote(tree / masked_path), tree.flags(), two_binaries),
                  125)
                  .ends_with("INCOMPLETE: masked.co changed during the sweep.\n"));
}

TEST_F(Identity, ADefaultThatOverridesADumpMakesAnotherCell) {
  out("pa-repro --device sim --bs 1 --ctx 16 --num-blocks 4 --window 4 --dump d");
  const std::string run = "pa-sweep run --device sim --load d --kernel specimen:window-off-by-one ";
  write("m.toml", "grid = [{ window = 0 }, { name = 'as dumped' }]");
  EXPECT_TRUE(contains(out(run + "m.toml", 1), "2 cells: 1 OK, 1 WRONG."));
  out(run + "--out old; " + run + "--window 0 --out new");
  EXPECT_TRUE(contains(out("pa-sweep diff old new", 125), "0 fixed"));
}

struct Replacement {
  const char* name;
  const char* command;
  const char* path;
};

class Replaced : public testing::TestWithParam<Replacement>, protected Scratch {
 protected:
  Replaced() {
    out(fmt::format("cp {} k.co; cp {} k.toml",
                    shell_quote(build_dir + "/kernels/paged-attention.gfx950.co"),
                    shell_quote(source_dir + "/kernels/descriptions/bundled.toml")));
    out("for seed in 1 2; do pa-repro --device sim --bs 1 --ctx 9 --kv-dtype bf16 --num-blocks 2 "
        "--seed $seed --dump d$seed; done");
    script("replace", GetParam().command);
  }

  const std::string conclusion =
      fmt::format("INCOMPLETE: DIR/{} changed during the sweep.\n", GetParam().path);
  const std::string run =
      "pa-sweep run --device sim --kernel k.co --abi k.toml --load d1 --n-repeat 1,2 --jobs 1 "
      "--no-positive-controls ";
};

TEST_P(Replaced, BetweenShards) {
  out(run + "--shard 1/2 --out parts/1; ./replace; " + run + "--shard 2/2 --out parts/2");
  EXPECT_TRUE(contains(out("pa-sweep report parts --exit-code", 125), conclusion));
  EXPECT_TRUE(contains(out("pa-sweep report parts --format junit"), R"(errors="1")"));
}

TEST_P(Replaced, AfterTheLastCellHasReadIt) {
  script("repro", R"(pa-repro "$@"; case "$*" in *'--n-repeat 2'*) ./replace ;; esac)");
  EXPECT_TRUE(contains(out("PA_REPRO=./repro " + run + "--out r", 125), conclusion));
  EXPECT_TRUE(contains(out("pa-sweep report r --exit-code", 125), conclusion));
}

TEST_P(Replaced, ForOneCellAndThenPutBack) {
  script("repro", R"(case "$*" in *'--n-repeat 2'*) cp -r k.* d1 kept; ./replace ;; esac
pa-repro "$@"; cp -r kept/* . 2>/dev/null)");
  EXPECT_TRUE(contains(out("mkdir kept; PA_REPRO=./repro " + run + "--out r", 125),
                       fmt::format("{} changed during the sweep.", GetParam().path)));
}

TEST_P(Replaced, BeforeAResume) {
  out(run + "--out r; sed -i 2d r/results.jsonl; ./replace");
  const ProcessResult resumed = sh("pa-sweep run --resume --out r");
  EXPECT_EQ(resumed.exit_code, GetParam().path == std::string("d1") ? 125 : 2);
  EXPECT_TRUE(contains(resumed.err, fmt::format("DIR/{} has changed", GetParam().path)));
  EXPECT_EQ(records("r/results.jsonl", {"/label"}), Words{"OK"});
}

INSTANTIATE_TEST_SUITE_P(Files, Replaced,
                         testing::Values(Replacement{"Kernel", "echo >>k.co", "k.co"},
                                         Replacement{"Description", "echo >>k.toml", "k.toml"},
                                         Replacement{"Dump", "cp d2/Q.npy d1", "d1"}),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace pa::test
