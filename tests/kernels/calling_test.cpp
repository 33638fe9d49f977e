// A built-in description on a library, and the ways in which servers really call kernels.
#include <nlohmann/json.hpp>

#include "tests/kernels/workshop.hpp"

namespace pa::test {
namespace {

const std::string on_library =
    "pa-repro --kernel lib.so --device sim --dtype fp16 --num-q-heads 5 --head-size 64 "
    "--block-size 32 --n-repeat 1 ";
const std::string mixed_batch = "--seq-lens 3:9,1:20,2:2,1:7 ";

class Lookalike : public Workshop {
 protected:
  void build(const std::string& flags = "") const {
    run("hip --offload-arch=gfx942 '" PA_SOURCE_DIR "/tests/kernels/lookalike.hip' -o k " + flags);
    run("library lib.so k");
  }
};

TEST_F(Lookalike, NeedsNoDescription) {
  build();
  EXPECT_TRUE(reads_as(run("pa-repro --kernel lib.so --fit --ctx 9 --n-repeat 1"),
                       "OK  ...--qlen 1 --num-q-heads 5 --head-size 64 --kv-dtype fp8 --dtype fp16 "
                       "--block-size 32 ..."));
  EXPECT_EQ(run("pa-repro --kernel lib.so --inspect"), R"(lib.so
  1 module for gfx942

vLLM's ROCm paged attention
       2  paged_attention_ll4mi_QKV_mfma16_kernel

launched after a family's kernel
       1  paged_attention_ll4mi_reduce_kernel

The numbers count instances. --symbol with a name, or a longer part of one, shows more.
)");
  EXPECT_TRUE(reads_as(run("pa-repro --kernel lib.so --inspect --symbol '<_Float16,unsigned char'"),
                       "...kernel     void paged_attention_ll4mi_QKV_mfma16_kernel<_Float16, "
                       "unsigned char, ...ran with   vLLM ...*u8..."));
  EXPECT_TRUE(reads_as(headline(on_library + "--bs 1 --ctx 9 --qlen 1 --block-size 16", 125),
                       "SKIP  the binary has no kernel ...; for block_size it has 32 there"));
}

TEST_F(Lookalike, AFailedFitNamesWhatIsMissing) {
  run("sed 's/reduce_kernel/other_kernel/' '" PA_SOURCE_DIR
      "/tests/kernels/lookalike.hip' > k.hip && hip --offload-arch=gfx942 k.hip -o k");
  EXPECT_EQ(headline("pa-repro --kernel k --fit", 125),
            "SKIP  the case needs paged_attention_ll4mi_reduce_kernel, which is not there");
}

TEST_F(Lookalike, AnUnknownSignatureIsRefused) {
  build("-DEXTRA=,int");
  EXPECT_TRUE(reads_as(headline(on_library + mixed_batch, 125),
                       "ERROR  ...is of no known family (its signature is not that of ...vLLM's "
                       "ROCm paged attention (vLLM 0.9.2..."));

  run("mv lib.so other.so");
  build();
  run("zip -q k.whl lib.so other.so");
  EXPECT_TRUE(reads_as(run("pa-sweep audit --kernel k.whl --ctx 9 --bs 1 --num-kv-heads 1"),
                       "...Not audited\n- paged_attention_ll4mi_QKV_mfma16_kernel@other.so is of "
                       "no known family: its signature ..."));
}

TEST_F(Lookalike, ASweepKeepsADemangledNameWhole) {
  build();
  const std::string sweep = "pa-sweep run --kernel lib.so --fit --ctx 9 --n-repeat 1 --symbol ";
  EXPECT_TRUE(reads_as(run(sweep + "'kernel<_Float16, unsigned char'"), "...1 cell: 1 OK..."));
  run(on_library + mixed_batch + "--symbol reduce_kernel");
  EXPECT_TRUE(
      reads_as(headline(on_library + mixed_batch + "--kv-dtype auto --symbol 'unsigned char'", 125),
               "SKIP  --symbol leaves no kernel ..."));
}

TEST_F(Lookalike, ComputesOnlyTheDecodesOfAMixedBatch) {
  build();
  EXPECT_TRUE(reads_as(headline(on_library + mixed_batch), "OK  1 call passed; 10 of 10 rows ..."));
  EXPECT_EQ(headline(on_library + "--seq-lens 3:9,2:2", 125),
            "SKIP  the kernel computes only sequences with seq_qlen == 1, and the batch has none");
  EXPECT_TRUE(reads_as(run(on_library + "--seq-lens 3:9 --decode-steps 2"),
                       "...OK  3 calls passed; 10 of 10 rows compared, worst error 0.00..."));
  build("-DEVERY_SEQUENCE");
  EXPECT_EQ(headline(on_library + mixed_batch, 1),
            "WRONG@0  output that the kernel must leave alone was written in 10 of 25 rows, first "
            "at sequence 0, token 0, head 0");
}

TEST_F(Lookalike, AnAuditRunsEachInstanceOrSaysThatItDidNot) {
  build("-DMORE_INSTANCES");
  const std::string report = run(
      "pa-sweep audit --kernel lib.so --device sim --ctx 9 --bs 1 --kv-dtype auto --num-kv-heads 1",
      1);
  EXPECT_TRUE(
      reads_as(report, "...no case runs 1 of its 4 instances, such as ...unsigned char..."));
  EXPECT_TRUE(
      reads_as(report, "...: wrong values with ...--num-q-heads 13 ...--block-size 32 ..."));
}

TEST_F(Lookalike, AnIndexTensorOfTheWrongWidth) {
  build();
  EXPECT_TRUE(reads_as(run(on_library + mixed_batch + "--int64 qo_indptr", 1),
                       "WRONG@0  output not written in 10 of 10 rows...a caller's mistake..."));
  EXPECT_EQ(headline(on_library + mixed_batch + "--int64 kv_indptr", 125),
            "SKIP  the kernel does not take kv_indptr, which --int64 names");
  EXPECT_TRUE(reads_as(run(on_library + "--int64 Q", 2), "...'Q' is not one of the index ..."));
}

TEST_F(Lookalike, ItsOwnLimitCatchesAScaleThatIsSlightlyOff) {
  build("-DV_GAIN=1.04F");
  EXPECT_TRUE(reads_as(headline(on_library + mixed_batch + "--kv-dtype fp8", 1),
                       "WRONG@0  wrong values ..."));
  run("grep -v '^error-limit' kernels/descriptions/vllm-rocm.toml > lax.toml");
  EXPECT_TRUE(
      reads_as(headline(on_library + mixed_batch + "--kv-dtype fp8 --abi lax.toml"), "OK..."));
}

TEST_F(Lookalike, TakesAScaleByValue) {
  run("sed 's/const float. v_scale/float v_scale/; s/[*]v_scale/v_scale/; s/const float. "
      "EXTRA/float/' '" PA_SOURCE_DIR
      "/tests/kernels/lookalike.hip' > k.hip && hip --offload-arch=gfx942 k.hip -o k && library "
      "lib.so k");
  run(R"(sed 's/"v_scale"/"f32: v_scale.value"/' kernels/descriptions/vllm-rocm.toml > k.toml)");
  EXPECT_TRUE(
      reads_as(headline(on_library + mixed_batch + "--kv-dtype fp8 --abi k.toml"), "OK..."));
}

class Calling : public Workshop {
 protected:
  /// The example, after `sed` has edited its source and its description.
  std::string example(const std::string& source_edit, const std::string& description_edit) const {
    run("sed '" + source_edit + "' examples/hip/decode.hip > k.hip && sed '" + description_edit +
        "' examples/hip/decode.toml > k.toml && hip --offload-arch=gfx942 k.hip -o k");
    return "pa-repro --kernel k --abi k.toml --device sim --bs 2 --ctx 21 --qlen 1 --kv-dtype auto "
           "--n-repeat 1 ";
  }

  const std::string bundled =
      "pa-repro --device sim --bs 2 --ctx 21 --num-kv-heads 2 --n-repeat 1 ";
};

TEST_F(Calling, StridesOfTheCacheAndItsScales) {
  const std::string strides =
      "--k-stride 8192 --v-stride 12288 --k-scale-stride 40 --v-scale-stride 70 ";
  EXPECT_TRUE(
      reads_as(run(bundled + strides + "--dry-run"),
               "...K  ...strides (8192, ...k_scale  ...strides (40, ...V  ...strides (12288, "
               "...v_scale  ...strides (70, ..."));
  run(bundled + strides + "--spare-seqs 2 --num-blocks 9 --dump d");
  EXPECT_TRUE(reads_as(run("pa-repro --device sim --load d --dry-run"),
                       "...block_table  int32 (4, 2)...strides (8192, ..."));
  run("pa-repro --device sim --load d");
  EXPECT_EQ(headline(bundled + "--k-stride 100", 125),
            "SKIP  --k-stride 100 is less than the 4096 elements of a page");
  EXPECT_EQ(headline(bundled + "--kv-dtype auto --k-scale-stride 64", 125),
            "SKIP  only scales by token or by page have a stride");
}

TEST_F(Calling, AKernelThatIgnoresAStrideIsCaught) {
  EXPECT_EQ(headline(example("", "") + "--v-stride 4096", 125),
            "SKIP  the kernel does not support --k-stride or --v-stride");
  const std::string claims_it = example("", R"(s/^require/features = ["kv-stride"]\n&/)");
  EXPECT_TRUE(reads_as(headline(claims_it + "--v-stride 4096", 1), "WRONG@0  ..."));
}

TEST_F(Calling, GarbageGetsPastAMaskThatOnlySubtracts) {
  const std::string command = example(
      "s/token < length/token < (length + 15) \\/ 16 * 16/; s/length - first/(length + 15) \\/ 16 "
      "* 16 - first/; "
      "s/dot \\* scale_log2/& - (token < length ? 0 : 1e4F)/",
      "");
  EXPECT_TRUE(reads_as(headline(command), "OK..."));
  EXPECT_TRUE(reads_as(headline(command + "--poison garbage", 1), "WRONG@0  wrong values ..."));
  for (const char* type : {"bf16", "fp8", "int8"})
    run(bundled + "--poison garbage --kv-dtype " + type);
  EXPECT_EQ(run(bundled + "--poison all --json").find("garbage"), std::string::npos);
}

TEST_F(Calling, ALauncherThatCountsSequencesByATensorsLength) {
  run(example("", "") + "--spare-seqs 1");
  const std::string command = example("", R"(s/\["bs"/["context_lens.size0"/)");
  run(command);
  EXPECT_TRUE(
      reads_as(headline(command + "--spare-seqs 1", 1), "CRASH@0  read ...past the end of Q..."));
}

TEST_F(Calling, CoverageLeavesOutTheCodeForOlderFirmware) {
  const std::string command = example("", "") + "--coverage --json";
  const auto unreached = [&](const std::string& flags) {
    run("hip --offload-arch=gfx942 k.hip -o k " + flags);
    int64_t count = 0;
    const auto record = nlohmann::json::parse(run(command));
    for (const auto& gap : record.at("coverage").at(0).at("gaps")) count += gap[1].get<int64_t>();
    return count;
  };
  EXPECT_EQ(unreached("-mllvm -amdgpu-kernarg-preload-count=4"), unreached(""));
}

TEST_F(Calling, ARaceNamesTheLaunchThatHasIt) {
  const std::string command = example(
      "$a extern \"C\" __attribute__((global)) void second(short* out) { out[0] = 0x4000 * "
      "workgroup_x(); }",
      R"($a [[launch]]\nsymbol = "second"\ngrid = [2]\nblock = [1]\nargs = ["O"])");
  const auto record = nlohmann::json::parse(run(command + "--json", 1));
  EXPECT_EQ(record["fault"]["kind"], "workgroup-race");
  EXPECT_EQ(record["kernel"]["symbol"], "second");
}

TEST_F(Calling, TheLengthOfEachLastPage) {
  const std::string command = example(
      "s/const int\\* context_lens/const int* last/; s/context_lens\\[sequence\\]/16 + "
      "last[sequence]/",
      "s/context_lens/last_page_lens/");
  EXPECT_TRUE(reads_as(run(command + "--seq-lens 1:17,1:32,1:25"), "...OK  1 call passed..."));
}

}  // namespace
}  // namespace pa::test
