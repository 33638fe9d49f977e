// Latent attention, the log-sum-exp, an fp8 Q and the softmax scale, on the bundled kernels.
#include <cmath>
#include <filesystem>

#include <gtest/gtest.h>

#include "repro/attention/packed_head.hpp"
#include "repro/attention/query.hpp"
#include "repro/case/command.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/generated.hpp"

namespace pa::test {
namespace {

const std::string short_mla = "--mla --seq-lens 3:41,1:9 --n-repeat 1 ";

std::string refusal_of(const std::string& flags) {
  const ProcessResult result = shell("pa-repro --device sim " + flags);
  EXPECT_EQ(result.exit_code, 2) << result.out;
  return replaced(std::string(trim(result.err)), "pa-repro: error: ", "");
}

TEST(Mla, BringsItsOwnSizesInAnyOrderOfFlags) {
  const Case plain = case_of("--mla");
  EXPECT_EQ(std::tuple(plain.head_size, plain.v_size(), plain.block_size), std::tuple(576, 512, 1));
  EXPECT_EQ(case_command(plain), "pa-repro --bs 128 --ctx 6724 --qlen 3 --mla --kv-dtype fp8");
  const Case paged = case_of("--block-size 16 --mla");
  EXPECT_EQ(paged, case_of("--mla --block-size 16"));
  EXPECT_TRUE(case_command(paged).ends_with("--block-size 16"));
  EXPECT_EQ(case_of("--mla --mla=no"), Case());
}

TEST(Mla, RefusesWhatItCannotMean) {
  EXPECT_EQ(refusal_of("--mla --num-kv-heads 2"), "--mla has one KV head, not --num-kv-heads 2");
  EXPECT_EQ(refusal_of("--mla --head-size 128"),
            "with --mla V is a part of K, so --v-head-size 512 cannot exceed --head-size 128");
  EXPECT_EQ(refusal_of("--cp-rank 1"), "--cp-rank 1 is not below --cp-ranks 1");
  EXPECT_EQ(refusal_of("--softmax-scale 0"), "--softmax-scale is at least 0.0001");
  EXPECT_EQ(summary(simulate(short_mla + "--kv-layout interleaved")),
            "SKIP the interleaved layout needs a V of its own, which --mla lacks");
}

TEST(Mla, VIsTheStartOfK) {
  Generated inputs(short_mla + "--kv-dtype bf16");
  const Call call = inputs.call(0);
  EXPECT_EQ(call.tensors.at("V").buffer, call.tensors.at("K").buffer);
  EXPECT_EQ(call.tensors.at("O").shape, (Dims{4, 8, 512}));
  std::vector<float> k(576);
  std::vector<float> v(512);
  call.read_kv(Side::k, call.sequences[0], 0, 7, k);
  call.read_kv(Side::v, call.sequences[0], 0, 7, v);
  EXPECT_GT(largest_magnitude(v), 0.5);
  EXPECT_TRUE(std::ranges::equal(v, std::span(k).first(512)));
}

TEST(Mla, TheScalesOfQAndKAreNotOneAndDiffer) {
  Generated inputs(short_mla + "--dtype fp8 --kv-scale tensor --inputs uniform");
  const Call call = inputs.call(0);
  const auto scale = [&](const char* name) {
    return *reinterpret_cast<const float*>(call.tensors.at(name).at(0));
  };
  EXPECT_FLOAT_EQ(scale("k_scale"), 1.0F / 448);
  EXPECT_NEAR(scale("q_scale") / scale("k_scale"), 1.5, 0.01);
  EXPECT_EQ(call.tensors.at("O").type(), Element::bf16);
}

TEST(Mla, AProbeKeepsItsLogitAtAnyScale) {
  for (const char* flags : {"", "--softmax-scale 0.002", "--softmax-scale 3 --dtype fp8"}) {
    Generated inputs(short_mla + "--inputs last " + flags);
    const Call call = inputs.call(0);
    std::vector<float> q(576);
    std::vector<float> k(576);
    read_query(call, call.sequences[0], 2, 0, q);
    call.read_kv(Side::k, call.sequences[0], 0, 40, k);
    double dot = 0;
    for (size_t d = 0; d < q.size(); ++d) dot += q[d] * k[d];
    EXPECT_NEAR(dot * call.problem.logit_scale(), 1 + 0.7 * 6, 0.1) << flags;
  }
}

TEST(Mla, TheBundledKernelPassesEachVariant) {
  for (const char* flags :
       {"--kv-dtype bf16 --lse", "--dtype fp8 --lse --softmax-scale 0.135 --kv-splits 3",
        "--dtype fp8 --kv-scale tensor --arch gfx942 --block-size 16 --poison v-tail",
        "--lse --cp-ranks 3 --cp-rank 2", "--lse --sinks --alibi --causal no --soft-cap 20",
        "--mla=no --head-size 192 --v-head-size 128 --lse --kv-splits 2",
        "--mla=no --head-size 32 --v-head-size 200 --kv-layout plain --dtype fp8"}) {
    EXPECT_EQ(summary(simulate(short_mla + flags)), "OK") << flags;
  }
}

TEST(Mla, TheLogSumExpShowsAMissingMaskThatTheOutputHides) {
  const std::string flags =
      "--kernel specimen:missing-mask --mla --dtype fp8 --bs 1 --ctx 1024 --qlen 2 --inputs "
      "uniform "
      "--n-repeat 1";
  EXPECT_EQ(summary(simulate(flags)), "OK");
  const Record record = simulate(flags + " --lse");
  EXPECT_TRUE(summary(record).starts_with("WRONG@0 wrong log-sum-exp at sequence 0, token 0"));
  EXPECT_EQ(record.mismatch.value_or(Mismatch{}).buffer, "log_sum_exp");
  EXPECT_EQ(record.mismatch.value_or(Mismatch{}).limit, 1e-4);
}

TEST(Mla, ADumpLoadsAsTheSameCase) {
  for (const char* flags : {"--dtype fp8 --lse --softmax-scale 0.135 --arch gfx942",
                            "--kv-dtype bf16 --v-head-size 96 --cp-ranks 2 --cp-rank 1"}) {
    const TempDir dir;
    const Record dumped = simulate(short_mla + flags + " --dump " + dir.path());
    const Record loaded = simulate("--n-repeat 1 --load " + dir.path());
    ASSERT_EQ(summary(loaded), "OK") << flags;
    EXPECT_EQ(loaded.checked->output_crc32, dumped.checked->output_crc32) << flags;
    EXPECT_FALSE(std::filesystem::exists(dir.path() + "/V.npy"));
  }
}

TEST(Mla, APackedHeadKeepsItsValuesUnderScalesThatDiffer) {
  for (const KvLayout layout : {KvLayout::ds32, KvLayout::mla_v4}) {
    const Packing packing = packing_of(layout);
    Bytes codes(packing.coded_values);
    Bytes scales(packing.scale_bytes());
    Bytes rope(Packing::rope_bytes);
    const PackedHead head{packing, Element::e4m3, codes.data(), scales.data(), rope.data()};
    std::vector<float> values(packing.head_size());
    std::vector<float> stored(values.size());
    Random(1, Stream::k).fill_uniform(values, 1);
    head.store(values);
    head.load(stored);
    for (size_t d = 0; d < values.size(); ++d)
      ASSERT_NEAR(stored[d], values[d], std::abs(values[d]) / 16 + 1e-4) << d;
    const int64_t step = packing.has_fp32_scales ? 4 : 2;
    EXPECT_FALSE(std::equal(scales.begin() + step, scales.end(), scales.begin()));
  }
}

}  // namespace
}  // namespace pa::test
