// What an audit finds: in the bundled kernels, and in AITER's.
#include <algorithm>

#include "tests/common/aiter.hpp"
#include "tests/sweep/audit_harness.hpp"

namespace pa::test {
namespace {

struct PlantedFault {
  const char* specimen;
  const char* finding;
};

const std::vector<PlantedFault> planted_faults{
    {"q-overread", "CRASH@0 reads up to 2,048 bytes past Q at qlen 3, 5, 7, 33 and 131"},
    {"q-underread", "CRASH@0 reads up to 2,048 bytes before Q"},
    {"kv-offset-32", "CRASH@0 reads before K from a 2 GiB offset"},
    {"lost-carry", "CRASH@0 reads before K with a cache across a 4 GiB address line"},
    {"unmasked-tail", "WRONG@0 NaN output with NaN in V after the last token"},
    {"table-overread", "CRASH@0 reads up to 4 bytes past block_table at ctx 16 and again every 32"},
    {"output-overwrite",
     "CRASH@0 writes up to 256 bytes past O at qlen 1, 2, 3, 5, 6, 7, 33 and 131"},
    {"empty-sequence",
     "CRASH@0 reads before k_scale with a sequence that has no context and -1 in the block table's "
     "unused entries"},
    {"unwritten-rows", "WRONG@0 rows not written from qlen 2"},
    {"causal-off-by-one", "WRONG@0 wrong values from qlen 2"},
    {"window-off-by-one", "WRONG@0 wrong values from ctx 2 with a sliding window"},
    {"ignored-soft-cap", "WRONG@0 wrong values from ctx 5 with a soft cap, from qlen 2"},
    {"missed-rescale", "WRONG@0 wrong values from ctx 33"},
    {"missing-barrier", "WRONG@0 wrong values from ctx 9"},
    {"workgroup-race",
     "WRONG@0 a race between workgroups with a sequence that has no query tokens"},
    {"dirty-scratch", "WRONG@0 NaN output with split KV and dirty scratch"},
    {"endless-loop", "HANG@0 does not end"},
    {"missing-mask", "WRONG@0 wrong values from qlen 2"},
    {"wrong-lse", "WRONG@0 wrong log-sum-exp with --lse"},
};

bool lists(const Words& lines, const std::string& line) {
  return std::ranges::count(lines, line) > 0;
}

class AuditOfSpecimen : public testing::TestWithParam<size_t>, protected AuditScratch {};

TEST_P(AuditOfSpecimen, FindsItsFault) {
  const PlantedFault& planted = planted_faults[GetParam()];
  const auto binary =
      audit(std::string("--device sim --kernel specimen:") + planted.specimen, 1)["binaries"][0];
  EXPECT_TRUE(lists(findings_in(binary), planted.finding)) << join(findings_in(binary), "\n");
  expect_commands_to_fail(binary);
}

INSTANTIATE_TEST_SUITE_P(Each, AuditOfSpecimen, testing::Range<size_t>(0, planted_faults.size()),
                         [](const auto& each) {
                           return replaced(planted_faults[each.param].specimen, "-", "_");
                         });

class FullAudit : public testing::Test, protected AuditScratch {};

// A missing wait is a hazard, and hazard_gate_test.cpp has it.
TEST_F(FullAudit, HasARowForEveryOtherSpecimen) {
  EXPECT_EQ(out("pa-repro --list-kernels | grep specimen: | grep -vc missing-wait"),
            std::to_string(planted_faults.size()) + "\n");
}

TEST_F(FullAudit, PassesTheBundledKernel) {
  const auto report = audit("--device sim --kernel builtin:paged-attention", 0);
  const auto& binary = report["binaries"][0];
  EXPECT_EQ(findings_in(binary), Words());
  EXPECT_EQ(binary["hazards"].size(), 0U);
  EXPECT_GT(binary["cases"], 100);
  EXPECT_GT(binary["coverage"], 0.9);
  EXPECT_EQ(report["positive_controls"].size(), 2U);
}

TEST_F(FullAudit, KeepsFaultsApartWhenTheBatchIsPinned) {
  EXPECT_EQ(findings_in(audit("--device sim --kernel specimen:missed-rescale --bs 2 --qlen 1",
                              1)["binaries"][0]),
            Words{"WRONG@0 wrong values from ctx 33"});
}

TEST_F(FullAudit, RunsOnlyPlainCasesOnABaselineThatHangs) {
  const auto report = audit(
      "--device sim --kernel builtin:paged-attention --since specimen:endless-loop --qlen 1 --out "
      "r",
      0);
  EXPECT_EQ(findings_in(report["binaries"][0]), Words{"fixed HANG@0 does not end"});
  EXPECT_EQ(out("grep -c '\"label\":\"HANG' r/results.jsonl"), "1\n");
}

TEST_F(FullAudit, WorksOnAKernelWithADescriptionOfItsOwn) {
  const std::string kernel = "--device sim --kernel " + shell_quote(made_up_kernel("lookalike"));
  EXPECT_EQ(audit(kernel, 125)["not_audited"].size(), 1U);
  out("sed 's/^pad = .*/&\\nCs = \"u32: 0\"/' " +
      shell_quote(source_dir + "/kernels/descriptions/aiter.toml") + " >own.toml");
  EXPECT_GT(audit(kernel + few +
                      "--abi own.toml --kv-dtype bf16 --dtype bf16 --q-stride 1024 --num-q-heads 8",
                  0)["binaries"][0]["cases"],
            0);
}

class AiterAudit : public WithAiter, protected AuditScratch {
 protected:
  nlohmann::json binary(const std::string& flags, int exit_code = 1) const {
    const auto report =
        audit("--device sim --aiter " + shell_quote(aiter()) + " " + flags, exit_code);
    EXPECT_EQ(report["binaries"].size(), 1U);
    expect_commands_to_fail(report["binaries"][0]);
    return report["binaries"][0];
  }

  Words at_head(const std::string& path) const {
    return findings_in(binary("--rev " + aiter_head + " --path hsa/" + path));
  }

  const std::string tail_leak = "WRONG@0 NaN output with NaN in V after the last token";
  const std::string scale_leak = "WRONG@0 NaN output with NaN in the scales after the last token";
  const std::string page0_leak = "WRONG@0 NaN output with NaN in page 0, which no sequence uses";
};

TEST_F(AiterAudit, FindsTheFaultsOfTheDecodeKernel) {
  EXPECT_EQ(at_head("gfx950/pa/pa_bf16_noquant_gqa8_1tg_4w.co"),
            Words({"WRONG@0 wrong values at ctx 241..255", page0_leak, tail_leak,
                   "WRONG@0 wrong values from a 4 GiB offset"}));
}

TEST_F(AiterAudit, FindsTheFaultsOfAKernelForSeveralTokens) {
  const Words found = at_head("gfx950/pa/pa_bf16_pertokenFp8_gqa16_1tg_4w_mtp_msk1.co");
  for (const std::string& line :
       Words{"WRONG@0 rows not written from qlen 5",
             "CRASH@0 reads past Q with a sequence that has no query tokens",
             "CRASH@0 writes past O with a sequence that has no query tokens",
             "WRONG@0 a race between workgroups with a sequence that has no query tokens",
             "WRONG@0 wrong values with random bits in the registers at the start", tail_leak,
             scale_leak, page0_leak}) {
    EXPECT_TRUE(lists(found, line)) << line;
  }
}

TEST_F(AiterAudit, FindsTheFaultsOfAPersistentKernel) {
  EXPECT_EQ(at_head("gfx942/pa/pa_bf16_pertokenFp8_gqa16_1tg_4w_qlen32_msk1_ps.co"),
            Words({"CRASH@0 reads past Q with query lengths that differ",
                   "CRASH@0 writes past O with query lengths that differ",
                   "WRONG@0 wrong values from a 4 GiB offset"}));
}

TEST_F(AiterAudit, RunsNoCaseThatTheEarliestLauncherRefused) {
  EXPECT_EQ(at_head("gfx942/pa_a16w16_b16.co"),
            Words({"WRONG@0 wrong values at ctx 241..255", page0_leak, tail_leak,
                   "WRONG@0 wrong values from a 2 GiB offset"}));
}

TEST_F(AiterAudit, FindsOutWhetherAnEarlyKernelMasks) {
  const auto early =
      binary("--rev f5644c188b --path hsa/gfx950/pa/pa_bf16_noquant_a16w16_gqa8_qlen.co");
  EXPECT_TRUE(contains(early["notes"][0], "assumed --causal no"));
  EXPECT_FALSE(contains(join(findings_in(early), "\n"), "wrong values at qlen"));
}

TEST_F(AiterAudit, TellsTwoFixesFromTheFaultsThatStay) {
  const std::string path = " --path hsa/gfx950/pa/pa_bf16_pertokenFp8_gqa8_1tg_4w_mtp_msk1.co";
  const Words found = findings_in(binary("--rev b847e4d8c8 --since b847e4d8c8^" + path, 0));
  EXPECT_TRUE(lists(found, "fixed CRASH@0 reads up to 2,048 bytes past Q at qlen 3"));
  EXPECT_TRUE(lists(found, "fixed WRONG@0 wrong values from a 2 GiB offset"));
  EXPECT_TRUE(lists(found, "same WRONG@0 rows not written from qlen 5"));
}

TEST_F(AiterAudit, FindsTheFaultsOfAPersistentMlaKernel) {
  EXPECT_EQ(at_head("gfx942/mla/mla_a8w8_qh16_qseqlen1_gqaratio16_ps.co"),
            (Words{"WRONG@0 rows not written with a sequence that has no context", page0_leak,
                   "WRONG@0 wrong values from a 4 GiB offset"}));
}

TEST_F(AiterAudit, ShowsFixesOfMlaKernels) {
  const auto across = [&](const std::string& rev, const std::string& path) {
    return binary("--rev " + rev + " --since " + rev + "^ --path " + path, 0);
  };
  EXPECT_TRUE(lists(findings_in(across("ceccccd0bc", "mla_a8w8_qh16_qseqlen1_gqaratio16_ps.co")),
                    "fixed WRONG@0 wrong values from page id 16,777,216"));
  EXPECT_TRUE(lists(findings_in(across("7c26d22c7d", "mla_a8w8_qh32_qseqlen4_gqaratio32_ps.co")),
                    "fixed WRONG@0 wrong values"));
  const auto raced = across("f58c21f6e3", "mla_a8w8_qh64_qseqlen4_gqaratio16_ps.co");
  Words fixed;
  for (const auto& hazard : raced["hazards"]) {
    if (hazard["status"] == "fixed") fixed.push_back(hazard.value("schedule", ""));
  }
  EXPECT_EQ(fixed, Words{"late-lds"});
}

TEST_F(AiterAudit, SeesAFixAsARegressionWhenItIsUndone) {
  const std::string path =
      " --arch gfx942 --path pa_bf16_pertokenFp8_gqa16_1tg_4w_qlen16_msk1_ps.co";
  EXPECT_TRUE(lists(findings_in(binary("--rev 613442c541 --since 7a1d734180" + path, 0)),
                    "fixed " + tail_leak));
  EXPECT_TRUE(lists(findings_in(binary("--rev 7a1d734180 --since 613442c541" + path, 1)),
                    "new " + tail_leak));
}

}  // namespace
}  // namespace pa::test
