// AITER's real MLA binaries on sim: the faults that docs/aiter-mla.md lists, and no others.
#include <map>

#include <fmt/format.h>

#include "support/text.hpp"
#include "tests/common/aiter.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

class AiterMla : public WithAiter {
 protected:
  static Record run(const std::string& flags, const std::string& rev = aiter_head) {
    return simulate(fmt::format("--aiter {} --rev {} --n-repeat 1 --no-explain {}",
                                shell_quote(aiter()), rev, flags));
  }

  static std::vector<std::string> binaries() {
    return aiter_binaries(aiter_head, {"mla", "mla_v4"});
  }
};

TEST_F(AiterMla, EachBinaryPassesACaseThatFitsOrShowsItsKnownFault) {
  const std::map<std::string, std::string> faults{
      {"mx1_16nx1", "CRASH@0 write at 0x0"},
      {"a16w16_qh8_qseqlen1", "CRASH@0 write past the end of O"},
      {"a16w16_qh8_qseqlen2", "CRASH@0 read past the end of Q"},
      {"950/mla/mla_a8w8_qh16_qseqlen4_gqaratio16.co", "CRASH@0 read past the end of Q"},
      {"950/mla/mla_a8w8_qh16_qseqlen4_gqaratio16_msk0.co", "CRASH@0 read past the end of Q"},
      {"950/mla/mla_a8w8_qh64_qseqlen4", "CRASH@0 write past the end of O"},
      {"942/mla/mla_a8w8_qh8_", "WRONG@0 wrong values"},
      {"942/mla/mla_a8w8_qh16_qseqlen4_gqaratio16_ps", "WRONG@0 wrong values"},
      {"942/mla/mla_a8w8_qh64_qseqlen4_gqaratio16_ps", "WRONG@0 wrong values"},
      {"qseqlen4_gqaratio16_ps_page", "WRONG@0 wrong values"},
      {"qseqlen1_gqaratio32_lse", "WRONG@0 log-sum-exp not written"}};
  ASSERT_EQ(binaries().size(), 107U);
  int unused = 0;
  for (const std::string& path : binaries()) {
    std::string expected = "OK";
    for (const auto& [part, verdict] : faults) {
      if (path.find(part) != std::string::npos) expected = verdict;
    }
    const Record record = run("--fit --path " + path);
    EXPECT_TRUE(summary(record).starts_with(expected)) << path << ": " << summary(record);
    if (!record.unused.empty()) ++unused;
  }
  EXPECT_EQ(unused, 19);
}

TEST_F(AiterMla, TheLaunchersChoicePasses) {
  const std::map<std::string, std::string> files{
      {"--kv-dtype bf16 --num-q-heads 16 --qlen 1 --lse", "dec_stage1_bf16_a16w16_subQ16_mqa16"},
      {"--dtype fp8 --num-q-heads 16 --qlen 2 --kv-splits 2 --lse",
       "a8w8_qh16_qseqlen2_gqaratio16"},
      {"--persistent --kv-dtype bf16 --num-q-heads 64 --qlen 3 --kv-splits 4 --lse --cp-ranks 4 "
       "--cp-rank 1",
       "a16w16_qh32_qseqlen4_gqaratio32_lse_cprr_ps"},
      {"--persistent --dtype fp8 --num-q-heads 48 --qlen 2 --kv-splits 3",
       "a8w8_qh16_qseqlen2_gqaratio16_ps"},
      {"--persistent --dtype fp8 --num-q-heads 128 --qlen 2 --arch gfx942",
       "a8w8_qh128_m32x4_n16x2_msk0_ps"},
      {"--persistent --kv-layout ds32 --block-size 64 --num-q-heads 16 --arch gfx942",
       "a16w8_qh16_m16x4_n16x1_coex0_mask1_ps_page64_ds32"},
      {"--dtype fp8 --head-size 512 --num-q-heads 64 --qlen 1 --sinks --kv-splits 3",
       "a8w8_qh64_qseqlen1_gqaratio64_nm"},
      {"--mla=no --dtype fp8 --head-size 192 --v-head-size 128 --block-size 1 --num-kv-heads 8 "
       "--qlen 270 --kv-splits 2",
       "pfl_qh192_vh128_m32x8_n128x1_causal1"}};
  for (const auto& [flags, file] : files) {
    const TempDir dir;
    const Record record =
        run("--mla --bs 2 --ctx 300 --num-blocks 600 --dump " + dir.path() + " " + flags);
    EXPECT_EQ(summary(record), "OK") << flags;
    EXPECT_EQ(record.kernel.name, "mla_" + file + ".co");
    const Record loaded =
        run(fmt::format("--load {} --arch {} --persistent={} --kv-splits {}", dir.path(),
                        record.kernel.arch, record.c.persistent, record.c.kv_splits));
    ASSERT_EQ(summary(loaded), "OK") << flags;
    EXPECT_EQ(loaded.checked->output_crc32, record.checked->output_crc32) << flags;
  }
}

TEST_F(AiterMla, InspectListsOnlyTheRulesOfThisBinary) {
  const auto rules_of = [](const std::string& file) {
    return shell(fmt::format("pa-repro --inspect --aiter {} --rev {} --path hsa/{}",
                             shell_quote(aiter()), aiter_head, file))
        .out;
  };
  const std::string rules =
      rules_of("gfx950/mla/mla_a16w16_qh32_qseqlen4_gqaratio32_lse_cprr_ps.co");
  for (const char* rule : {"it needs --lse", "it needs --cp-ranks", "its pages hold one token"})
    EXPECT_TRUE(rules.find(rule) != std::string::npos) << rules;
  for (const char* rule : {"no log-sum-exp", "no context parallelism"})
    EXPECT_TRUE(rules.find(rule) == std::string::npos) << rules;
}

// The planner numbers the folds as sequences, and the kernel looks each up in qo_indptr for its
// mask.
TEST_F(AiterMla, FoldedHeadsOutrunTheIndexOfQueries) {
  const std::string flags =
      "--mla --persistent --dtype fp8 --num-q-heads 48 --bs 2 --ctx 300 --qlen 4 --kv-splits 3 "
      "--lse";
  EXPECT_EQ(summary(run(flags)), "CRASH@0 read past the end of qo_indptr");
  EXPECT_TRUE(summary(run(flags + " --guard K")).starts_with("WRONG@0 wrong values"));
  EXPECT_EQ(summary(run(flags + " --guard K --causal no")), "OK");
}

TEST_F(AiterMla, TheMatrixOfModelsFindsTheLostScaleAndPassesItsControls) {
  const Sweep sweep(fmt::format(
      "matrices/mla-decode.toml --aiter {} --rev {} --arch gfx942 --persistent yes --dtype fp8 "
      "--num-q-heads 16 --qlen 4 --ctx 40 --page-ids random",
      shell_quote(aiter()), aiter_head));
  EXPECT_EQ(sweep.count(Verdict::wrong), 3);
  EXPECT_NE(sweep.process.out.find("Negative controls: 2 of 2 OK"), std::string::npos)
      << sweep.process.out;
}

TEST_F(AiterMla, PersistentAlsoChoosesAmongPagedKernels) {
  const Record record = run("--persistent --block-size 1024 --num-blocks 8 --bs 2 --ctx 300");
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.kernel.name, "pa_bf16_pertokenFp8_gqa16_1tg_4w_qlen32_msk1_ps.co");
}

TEST_F(AiterMla, OldFilesGetWhatTheirOwnLauncherSent) {
  for (const auto& [rev, name] :
       {std::pair("ef6d4db6ea", "mla_stage1_a16w16_bf16.co"),
        {"ddca7012b3", "mla_pfl_a16w16_bf16_causal.co"},
        {"55a8bdd4dc", "MLA_A16W16_1TG_4W_64mx1_16nx1_Coex0_Msk1_QH16.co --qlen 1"},
        {"12c7120b86", "mla_a16w16_qh8_qseqlen1_gqaratio8_v3.co --arch gfx942"},
        {"fea695b90b", "mla_a16w16_qh32_qseqlen4_gqaratio32_ps.co"},
        {"7c26d22c7d", "mla_a8w8_qh32_qseqlen4_gqaratio32_ps.co"},
        {"8f90bf5a03", "mla_a8w8_qh32_qseqlen4_gqaratio32_ps.co --num-q-heads 64 --qlen 3"},
        {"a63ede724b", "mla_a8w8_qh16_qseqlen4_gqaratio16_v3_ps.co --qlen 4"}}) {
    EXPECT_EQ(summary(run(std::string("--fit --path ") + name, rev)), "OK") << rev;
  }
}

// From b564a7367b to 8f90bf5a03, the code that masks a tile overwrote one register of the output.
TEST_F(AiterMla, TwoWrongElementsInAHeadOf512AreSeen) {
  const std::string flags = "--fit --path mla_a8w8_qh32_qseqlen4_gqaratio32_ps.co";
  EXPECT_EQ(summary(run(flags, "b564a7367b^")), "OK");
  EXPECT_TRUE(summary(run(flags, "b564a7367b")).starts_with("WRONG@0 wrong values"));
}

TEST_F(AiterMla, AFitThatFailsBlamesWhatWasGiven) {
  EXPECT_EQ(summary(run("--fit --path mla_a8w8_qh16_qseqlen1_gqaratio16_ps.co --qlen 3")),
            "SKIP the kernel needs min_qlen == 1 and qlen == 1, and min_qlen is 3, qlen is 3");
}

}  // namespace
}  // namespace pa::test
