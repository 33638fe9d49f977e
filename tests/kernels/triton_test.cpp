// Triton's cache. Each entry here has the files that Triton 3.6 writes, around a build of our HIP
// example in which the page size is a constant.
#include <fmt/core.h>

#include "tests/kernels/workshop.hpp"

namespace pa::test {
namespace {

constexpr const char* by_name = R"toml([supports]
dtype = ["bf16", "fp16"]
kv-dtype = ["auto"]
kv-layout = ["plain"]
require = ["head_size == 128"]
[constants]
PAGE = { is = "block_size", ir = '%slot = arith.constant ([0-9]+)' }
[[launch]]
symbol = "decode"
constants = ["PAGE"]
grid = ["bs", "num_q_heads"]
[launch.args]
out = "O"
q = "Q"
k = "K"
v = "V"
table = "block_table"
lengths = "context_lens"
width = "i64: table_width"
q_heads = "i32: num_q_heads"
kv_heads = "i32: num_kv_heads"
scale = "f32: log2e / sqrt(head_size)"
)toml";

const std::string on_cache =
    "pa-repro --kernel cache --abi k.toml --device sim --bs 2 --ctx 40 --qlen 1 --kv-dtype auto "
    "--num-blocks 9 --n-repeat 1 ";

class TritonCache : public Workshop {
 protected:
  TritonCache() {
    write("k.toml", by_name);
    add_entry("AAAA", 16);
    add_entry("BBBB", 32);
  }

  /// As for a call with one KV head, which makes that argument a constant.
  void add_entry(const std::string& hash, int page) const {
    const std::string stem = "cache/" + hash + "/decode";
    write(stem + ".json", R"({"name": "decode", "num_warps": 2, "shared": 512, "num_ctas": 1,
                              "target": {"backend": "hip", "arch": "gfx942", "warp_size": 64}})");
    const auto pointer = [](const char* name, const char* type) {
      return fmt::format(
          R"(%{0}: !tt.ptr<{1}> {{tt.divisibility = 16 : i32, tt.pointer_range = 32 : i32}} loc("{0}"(#loc)), )",
          name, type);
    };
    write(stem + ".source",
          "module {\n  tt.func public @decode(" + pointer("out", "bf16") + pointer("q", "bf16") +
              pointer("k", "bf16") + pointer("v", "bf16") + pointer("table", "i32") +
              pointer("lengths", "i32") +
              "%width: i32 {tt.divisibility = 16 : i32}, %q_heads: i32, %scale: f32) {\n"
              "    %sequence = tt.get_program_id x : i32\n" +
              fmt::format("    %slot = arith.constant {} : i32\n", page) + "  }\n}\n");
    run(
        fmt::format("sed 's/int block_size, //; s/ int kv_heads,//; s/float scale_log2)/float "
                    "scale_log2, int*, int*)/; "
                    "s/^using/constexpr int block_size = {}, kv_heads = 1; &/' "
                    "examples/hip/decode.hip > k.hip && "
                    "hip --offload-arch=gfx942 --no-gpu-bundle-output k.hip -o {}.hsaco",
                    page, stem));
  }
};

TEST_F(TritonCache, GivesTheLaunchAndTheBuildForEachCase) {
  for (const char* page : {"16", "32"})
    EXPECT_TRUE(reads_as(headline(on_cache + "--block-size " + page), "OK  1 call passed..."));
  EXPECT_TRUE(reads_as(run(on_cache + "--dry-run"),
                       "...block (128, 1, 1), 512 bytes of dynamic ... width      i32 16 ..."));
  EXPECT_TRUE(reads_as(run(on_cache + "--fit --symbol decode@BBBB"), "OK...--block-size 32..."));
  run(on_cache + "--kernel cache/AAAA/decode.hsaco");
}

TEST_F(TritonCache, OfTwoBuildsThatSuitItSaysWhichRan) {
  EXPECT_EQ(run(on_cache).find("several builds"), std::string::npos);
  add_entry("CCCC", 16);
  EXPECT_TRUE(reads_as(run(on_cache),
                       "OK...note: several builds suit the case; it runs AAAA/decode.hsaco\n"));
}

TEST_F(TritonCache, ABuildForOtherCallsIsNotLaunched) {
  const auto reason = [&](const std::string& flags) { return headline(on_cache + flags, 125); };
  EXPECT_EQ(reason("--block-size 8"),
            "SKIP  the case needs decode with PAGE = 8, and it was compiled for 16 and 32");
  EXPECT_EQ(reason("--num-kv-heads 2"), "SKIP  decode was compiled for kv_heads = 1");
  EXPECT_EQ(reason("--table-width 5"),
            "SKIP  decode was compiled for width in multiples of 16, not 5");
  EXPECT_EQ(reason("--page-ids 600000"), "SKIP  decode was compiled for a K of less than 2 GiB");
  EXPECT_EQ(reason("--dtype fp16"), "SKIP  decode was compiled for O in bf16, not fp16");
}

TEST_F(TritonCache, AConstantThatIsNotRecordedIsAskedForByName) {
  run("sed -i 's/%sequence/%0/; s/%slot/%1/' cache/*/decode.source");
  EXPECT_EQ(
      headline(on_cache, 125),
      "ERROR  nothing records the PAGE that decode was compiled with; give --constants PAGE=N");
  EXPECT_TRUE(reads_as(
      headline(on_cache + "--constants PAGE=16", 125),
      "ERROR  several binaries have that kernel; choose one with --symbol: decode@AAAA..."));
  run(on_cache + "--constants PAGE=16 --symbol @AAAA");
  EXPECT_TRUE(reads_as(run(on_cache + "--constants PAGES=16", 2), "...did you mean 'PAGE'?\n"));
}

TEST_F(TritonCache, AnEntryThatIsCutShortRecordsNothingAndBlocksNoOther) {
  run("sed -i '$d' cache/BBBB/decode.source");
  run(on_cache);
  EXPECT_TRUE(reads_as(headline(on_cache + "--symbol @BBBB", 125), "ERROR  nothing records ..."));
}

TEST_F(TritonCache, ConstantsThatContradictTheCacheAreRefused) {
  EXPECT_EQ(headline(on_cache + "--constants PAGE=8", 125),
            "ERROR  decode was compiled with other values than --constants gives; see --inspect");
}

TEST_F(TritonCache, WithoutConstantsNoBuildIsGuessed) {
  run("sed -i '/^constants/d' k.toml && sed -i 's/i32 {tt.divisibility = 16 : i32}, %q/i32, %q/' "
      "cache/AAAA/decode.source");
  EXPECT_TRUE(reads_as(headline(on_cache, 125), "ERROR  several binaries have that kernel..."));
}

TEST_F(TritonCache, AnAuditRepeatsSequencesForABuildThatNeedsSixteen) {
  run(R"(sed -i 's/^require = ./&"bs % 16 == 0", /' k.toml)");
  EXPECT_TRUE(reads_as(run("pa-sweep audit --kernel cache/AAAA --abi k.toml --list"),
                       "...--bs 16 ...# guards...# empty sequences...--poison v-tail..."));
}

TEST_F(TritonCache, AnAuditTakesEachBuildOfALaterKernel) {
  run("rm -r cache/BBBB");
  write("rest",
        "[[launch]]\nsymbol = 'merge'\ngrid = [1]\nargs = { out = 'O' }\nconstants = ['ONE']\n");
  run("sed -i 's/^PAGE =/ONE = { otherwise = 1 }\\n&/' k.toml && cat rest >> k.toml");
  for (const auto& [hash, body] : {std::pair("CCCC", ""), {"DDDD", "*out = 0x4400;"}}) {
    const std::string stem = fmt::format("cache/{}/merge", hash);
    write(stem + ".json", R"({"num_warps": 1, "shared": 0})");
    write(stem + ".source",
          "tt.func public @merge(%out: !tt.ptr<bf16>) {\n%id = tt.get_program_id x\n}");
    write(
        "k.hip",
        fmt::format(R"(extern "C" __attribute__((global)) void merge(short* out) {{ {} }})", body));
    run("hip --offload-arch=gfx942 --no-gpu-bundle-output k.hip -o " + stem + ".hsaco");
  }
  EXPECT_TRUE(
      reads_as(run("pa-sweep audit --kernel cache --abi k.toml --device sim --ctx 40 --bs 1", 1),
               "...CCCC/merge.hsaco   gfx942  OK ...DDDD/merge.hsaco   gfx942  WRONG@0 ..."));
}

TEST_F(TritonCache, AnAuditTakesEachEntry) {
  EXPECT_TRUE(reads_as(
      run("pa-sweep audit --kernel cache --abi k.toml --device sim --ctx 40 --bs 1"),
      "...cache/AAAA/decode.hsaco  gfx942  OK ...cache/BBBB/decode.hsaco  gfx942  OK ..."));
}

TEST_F(TritonCache, InspectShowsTheConstantsOfAKnownKernel) {
  write("known/k.json", R"({"num_warps": 1, "shared": 0})");
  write("known/k.source", R"(tt.func public @kernel_paged_attention_2d(%query_ptr: !tt.ptr<bf16>) {
  %seq_idx = tt.get_program_id x : i32
  %dim_mask = arith.constant 80 : i32
})");
  write("k.hip", R"(extern "C" __attribute__((global)) void kernel_paged_attention_2d(short*) {})");
  run("hip --offload-arch=gfx942 --no-gpu-bundle-output k.hip -o known/k.hsaco");
  EXPECT_TRUE(
      reads_as(run("pa-repro --kernel known/k.hsaco --inspect"),
               "...vLLM's Triton paged decode...built for  HEAD_SIZE=80 SLIDING_WINDOW=0 ..."));
}

TEST_F(TritonCache, ADraftHasTheNamesAndTheTypes) {
  EXPECT_TRUE(reads_as(run("pa-repro --kernel cache --symbol @BBBB --draft"), R"(...
dtype = ["bf16"]
...# The cache gives block = [128] and shared = 512.
...[launch.args]
"out" = "TENSOR" ...
"width" = "i32: VALUE"   # 4 bytes at offset 48, i32, a multiple of 16
"q_heads" = "i32: VALUE" # 4 bytes at offset 52, i32
"scale" = "f32: VALUE"   # 4 bytes at offset 56, fp32
)"));
}

}  // namespace
}  // namespace pa::test
