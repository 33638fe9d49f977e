// What an audit finds in AITER's binaries.
#include <fmt/format.h>

#include "tests/common/aiter.hpp"
#include "tests/sweep/audit_harness.hpp"

namespace pa::test {
namespace {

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

TEST_F(AiterAudit, GoesFromALogToTheFaultAndItsFix) {
  write("server.log",
        "[aiter] LoadKernel: _ZN5aiter40pa_bf16_pertokenFp8_gqa8_1tg_4w_mtp_msk1E\n"
        "Memory access fault by GPU node-2 on address 0x7f0000000000. Reason: Unknown.\n");
  const auto first = binary("--rev aff40475dd --arch gfx950 --log server.log")["findings"][0];
  EXPECT_EQ(first["reason"],
            "reads up to 2,048 bytes past Q at qlen 3 (pc 0xb424 buffer_load_dword)");
  const std::string found = out(replaced(first["command"], "pa-repro", "pa-sweep triage --json"));
  EXPECT_TRUE(json_at(found, "/brought_by").starts_with("34ab196dca"));
  EXPECT_TRUE(json_at(found, "/fixed_by").starts_with("b847e4d8c8"));
}

TEST_F(AiterAudit, NamesTheTokensThatGetWeight) {
  const auto first = binary("--rev " + aiter_head +
                            " --path hsa/gfx942/pa/pa_bf16_noquant_gqa8_1tg_4w.co")["findings"][0];
  EXPECT_EQ(
      first["reason"],
      "wrong values at ctx 241..255 (cause: tokens 241 to 255, past the context, get weight)");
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

TEST_F(AiterAudit, AFaultThatNeedsSeveralSequencesHidesNoneOfOneSequence) {
  const Words found = at_head("gfx950/mla/mla_a16w16_qh64_qseqlen1_gqaratio64_v3_ps.co");
  EXPECT_TRUE(lists(found, "WRONG@0 wrong values with several sequences"));
  EXPECT_TRUE(lists(found, "WRONG@0 wrong values from qlen 8"));
}

TEST_F(AiterAudit, LooksBehindACrashAtOneSplit) {
  EXPECT_EQ(at_head("gfx942/mla/mla_a16w16_qh8_qseqlen1_gqaratio8_v3.co"),
            (Words{"CRASH@0 writes up to 8,192 bytes past O",
                   "WRONG@0 NaN output with split KV and NaN in page 0, which no sequence uses",
                   "WRONG@0 wrong values from a 4 GiB offset with split KV"}));
}

TEST_F(AiterAudit, TriesHeadsThatTheHostFolds) {
  EXPECT_TRUE(lists(at_head("gfx950/mla/mla_a8w8_qh16_qseqlen4_gqaratio16_v3_ps.co"),
                    "CRASH@0 reads past qo_indptr with some GQA ratios"));
}

TEST_F(AiterAudit, GivesASharedFaultTheCommandOfABinaryThatIsUsed) {
  const std::string report =
      out(fmt::format("pa-sweep audit --aiter {} --rev {} --arch gfx942 --qlen 4 {} "
                      "--num-q-heads 16 --path 'mla_a8w8_*_qseqlen4_gqaratio16_ps.co'",
                      shell_quote(aiter()), aiter_head, few),
          1);
  EXPECT_NE(report.find("in 2 binaries: mla_a8w8_qh64_qseqlen4_gqaratio16_ps.co (gfx942) and "
                        "mla_a8w8_qh16_"),
            std::string::npos)
      << report;
}

// The earlier version wrote through a null pointer in every case, before it could read past Q.
TEST_F(AiterAudit, ACrashThatAPlainOneHidIsNotNew) {
  const Words found = findings_in(binary(
      "--rev 3ccc8a8d67 --since 3ccc8a8d67^ --path mla_a8w8_qh64_qseqlen4_gqaratio16_ps.co", 0));
  EXPECT_TRUE(lists(found, "fixed CRASH@0 writes far from every tensor"));
  EXPECT_TRUE(lists(found, "same CRASH@0 reads past Q with query lengths that differ"));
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
