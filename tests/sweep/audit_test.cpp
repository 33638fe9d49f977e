// What an audit finds in the bundled kernels.
#include <algorithm>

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

}  // namespace
}  // namespace pa::test
