#include "repro/intake/model_file.hpp"

#include <gtest/gtest.h>

#include "repro/case/command.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

/// "num-q-heads 8, ...", or the message that refuses the file.
std::string model_fields(const std::string& members, int64_t ranks = 1) {
  try {
    const auto spell = [](const Arguments::Given& flag) { return flag.name + " " + flag.value; };
    return join(texts_of(read_model("{" + members + "}", ranks).flags, spell), ", ");
  } catch (const UsageError& error) {
    return error.what();
  }
}

const std::string grouped =
    R"("num_attention_heads": 64, "num_key_value_heads": 4, "hidden_size": 8192)";
const std::string grouped_fields = "num-q-heads 64, num-kv-heads 4, head-size 128";

TEST(ModelFile, HeadsAreSharedOutAndKvHeadsCopied) {
  EXPECT_EQ(model_fields(grouped), grouped_fields);
  EXPECT_EQ(model_fields(grouped, 2), "num-q-heads 32, num-kv-heads 2, head-size 128");
  EXPECT_EQ(model_fields(grouped + R"(, "head_dim": 64)", 8),
            "num-q-heads 8, num-kv-heads 1, head-size 64");
  EXPECT_EQ(model_fields(R"("n_head": 12, "n_embd": 768, "head_dim": null)"),
            "num-q-heads 12, num-kv-heads 12, head-size 64");
  EXPECT_EQ(model_fields(R"("n_head": 8, "hidden_size": 512, "multi_query": true)"),
            "num-q-heads 8, num-kv-heads 1, head-size 64");
  EXPECT_EQ(model_fields(R"("n_heads": 32, "n_kv_heads": 8, "dim": 4096)"),
            "num-q-heads 32, num-kv-heads 8, head-size 128");
  EXPECT_EQ(model_fields(grouped, 3), "--tp 3 does not divide its 64 query heads");
}

TEST(ModelFile, AWindowCountsOnlyWhereALayerUsesIt) {
  const std::string window = grouped + R"(, "sliding_window": 512)";
  EXPECT_EQ(model_fields(window), grouped_fields + ", window 512");
  EXPECT_EQ(model_fields(window + R"(, "use_sliding_window": false)"), grouped_fields);
  EXPECT_EQ(model_fields(window + R"(, "layer_types": ["full_attention"])"), grouped_fields);
  EXPECT_EQ(model_fields(window + R"(, "model_type": "gpt_oss", "attn_logit_softcapping": 50.0)"),
            grouped_fields + ", window 512, soft-cap 50, sinks yes");
}

TEST(ModelFile, MlaHasTheLatentSizesAndTheScaleOfItsOwnHeads) {
  // (1 + 0.1 ln 40)^2 / sqrt(192)
  EXPECT_EQ(
      model_fields(R"("num_attention_heads": 128, "num_key_value_heads": 128,
                            "kv_lora_rank": 512, "qk_rope_head_dim": 64, "qk_nope_head_dim": 128,
                            "v_head_dim": 128, "rope_scaling": {"factor": 40, "mscale_all_dim": 1.0})",
                   8),
      "num-q-heads 16, mla yes, num-kv-heads 1, head-size 576, v-head-size 512, softmax-scale "
      "0.135234");
}

TEST(ModelFile, ANestedSectionHasItsClassDefaultsAndTheOuterType) {
  EXPECT_EQ(model_fields(R"("torch_dtype": "float16", "vision_config": {"num_attention_heads": 3},
                            "text_config": {"model_type": "gemma3_text", "hidden_size": 1000,
                                            "sliding_window": 99})"),
            "num-q-heads 8, num-kv-heads 4, head-size 256, dtype fp16, window 99");
  EXPECT_EQ(
      model_fields(R"("limit": Infinity, "thinker_config": {"text_config": {)" + grouped + "}}"),
      grouped_fields);
}

TEST(ModelFile, AnotherFileIsRefusedByName) {
  EXPECT_EQ(model_fields(R"("temperature": 0.6)"),
            "it has no num_attention_heads, so it is no model's config.json");
  EXPECT_EQ(model_fields(R"("num_attention_heads": [8, 4])"),
            "its num_attention_heads is [8,4], which is no size");
  EXPECT_TRUE(
      model_fields(grouped + ",,").starts_with("it is no model's config.json: parse error"));
  EXPECT_EQ(shell("pa-repro --tp 2").err, "pa-repro: error: --tp needs --model\n");
}

TEST(ModelFile, TheCommandHasItsFlagsWhichALineAndTypedFlagsOverride) {
  const TempDir dir;
  dir.write("config.json", "\xef\xbb\xbf{" + grouped + ",\r\n\"dtype\": \"float16\"}");
  const std::string flags = "--dry-run --tp 2 --model " + shell_quote(dir.path());
  EXPECT_EQ(case_command(simulate(flags + " --head-size 64 'bs=1 ctx=9 gqa=4'").c),
            "pa-repro --bs 1 --ctx 9 --qlen 3 --num-kv-heads 2 --head-size 64 --kv-dtype fp16 "
            "--dtype fp16 --device sim");
  EXPECT_EQ(simulate(flags + " --dtype bf16").resolved["kv_dtype"], "bf16");
  EXPECT_EQ(
      shell("pa-sweep run --list --tp 4 --kv-dtype fp8 --num-q-heads 1,2 --model " +
            shell_quote(dir.path()) + " | cut -d' ' -f8-")
          .out,
      "--num-q-heads 1 --kv-dtype fp8 --dtype fp16\n--num-q-heads 2 --kv-dtype fp8 --dtype fp16\n");
}

}  // namespace
}  // namespace pa::test
