// Hazards in an audit: listed always, and a reason to fail only when they are new.
#include <set>

#include "support/files.hpp"
#include "sweep/audit/code_hazards.hpp"
#include "sweep/report/formats.hpp"
#include "tests/common/aiter.hpp"
#include "tests/sweep/audit_harness.hpp"

namespace pa::test {
namespace {

using Sorts = std::set<std::string>;

/// "STATUS KIND" for each sort of hazard, with the name of a schedule for its kind.
Sorts hazards_in(const nlohmann::json& report) {
  Sorts sorts;
  for (const nlohmann::json& binary : report.at("binaries")) {
    for (const nlohmann::json& hazard : binary.at("hazards"))
      sorts.emplace(trim(hazard.value("status", "") + " " +
                         hazard.value("schedule", hazard.value("kind", ""))));
  }
  return sorts;
}

class HazardGate : public testing::Test, protected AuditScratch {
 protected:
  void SetUp() override {
    const std::string folder = build_dir + "/kernels/";
    write("sound.co", read_file(folder + "paged-attention.gfx950.co"));
    write("hasty.co", read_file(folder + "missing-wait.gfx950.co"));
    write("copy.co", read("hasty.co") + "more");
    for (const std::string name : {"sound.co", "hasty.co", "copy.co"})
      write("other-" + name, replaced(read(name), "pa_attention", "my_attention"));
  }

  const std::string small =
      few + "--qlen 1 --dtype bf16 --kv-dtype bf16 --head-size 128 --no-positive-controls ";
};

TEST_F(HazardGate, ListsHazardsWithoutFailing) {
  const auto report = audit("--kernel hasty.co" + small, 0);
  EXPECT_EQ(hazards_in(report), (Sorts{"lds-read-wait", "late"}));
  const auto& late = report["binaries"][0]["hazards"][0];
  EXPECT_TRUE(out(replaced(late.at("command"), "DIR", path()), 1).starts_with("WRONG@0"));
}

TEST_F(HazardGate, FailsOnlyForANewOne) {
  EXPECT_EQ(hazards_in(audit("--kernel hasty.co --since sound.co" + small, 1)),
            (Sorts{"new lds-read-wait", "new late"}));
  EXPECT_EQ(hazards_in(audit("--kernel sound.co --since hasty.co" + small, 0)),
            (Sorts{"fixed lds-read-wait", "fixed late"}));
  EXPECT_EQ(hazards_in(audit("--kernel copy.co --since hasty.co" + small, 0)),
            (Sorts{"same lds-read-wait", "same late"}));
}

TEST_F(HazardGate, NeedsNoFamily) {
  const auto alone = audit("--kernel other-hasty.co", 125);
  EXPECT_EQ(hazards_in(alone), Sorts{"lds-read-wait"});
  EXPECT_EQ(alone["not_audited"].size(), 1U);
  EXPECT_EQ(hazards_in(audit("--kernel other-hasty.co --since other-sound.co", 1)),
            Sorts{"new lds-read-wait"});
  EXPECT_EQ(hazards_in(audit("--kernel other-copy.co --since other-hasty.co", 125)),
            Sorts{"same lds-read-wait"});
  EXPECT_TRUE(contains(out("pa-sweep audit --kernel other-hasty.co --since other-hasty.co"),
                       "no binary changed"));
}

TEST_F(HazardGate, ShowsANewOneInEveryFormat) {
  const std::string text =
      out("pa-sweep audit --kernel other-hasty.co --since other-sound.co --out r", 1);
  EXPECT_EQ(out("pa-sweep report r --exit-code", 1), text);
  for (const sweep::Format& format : sweep::formats()) {
    EXPECT_TRUE(contains(out("pa-sweep report r --format " + std::string(format.name)),
                         "before a wait on lgkmcnt"))
        << format.name;
  }
  EXPECT_TRUE(contains(out("pa-sweep report r --format junit"), R"(failures="1")"));
}

TEST(HazardComparison, SurvivesMovedCodeAndPointsAtTheOneThatIsNew) {
  const auto use = [](uint32_t pc, const char* opcode, uint64_t operands) {
    return sim::Hazard{
        "lds-read-wait", {pc - 8, "ds_read_b32", operands}, {pc, opcode, operands}, 1};
  };
  const auto statuses = [&](const std::vector<sim::Hazard>& now) {
    return texts_of(
        sweep::audit::compare_hazards(now, {use(0x10, "v_add", 1), use(0x20, "v_add", 2)}),
        [](const sweep::audit::Hazard& it) { return it.pc + " " + name_of(*it.status); });
  };
  EXPECT_EQ(statuses({use(0x50, "v_add", 7), use(0x60, "v_mul", 8)}),
            (Words{"0x50 same", "0x60 same"}));
  EXPECT_EQ(statuses({use(0x10, "v_add", 3), use(0x30, "v_add", 1), use(0x40, "v_add", 2)}),
            (Words{"0x10 new", "0x30 same", "0x40 same"}));
  EXPECT_EQ(statuses({use(0x10, "v_add", 2)}), (Words{"0x10 same", "0x10 fixed"}));
}

class AiterHazards : public WithAiter, protected AuditScratch {
 protected:
  Sorts across(const std::string& rev, const std::string& since, int exit_code) const {
    return hazards_in(audit(fmt::format("--device sim --aiter {} --rev {} --since {}",
                                        shell_quote(aiter()), rev, since),
                            exit_code));
  }
};

TEST_F(AiterHazards, APauseAfterALogarithmIsAFix) {
  EXPECT_EQ(across("145d876088", "145d876088^", 0),
            (Sorts{"fixed transcendental", "same cross-lane"}));
}

TEST_F(AiterHazards, SoIsAWaitInAKernelOfNoKnownFamily) {
  EXPECT_TRUE(across("f1077c48c7", "f1077c48c7^", 0).contains("fixed lds-read-wait"));
  EXPECT_TRUE(across("f1077c48c7^", "f1077c48c7", 1).contains("new lds-read-wait"));
}

}  // namespace
}  // namespace pa::test
