// Result folders as each release stored them. Every later release must open them, whole.
#include <map>

#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {
namespace {

class ReleasedFolder : public testing::Test, protected Scratch {
 protected:
  /// The text report of the folder, which has findings. Every other format must open it too.
  std::string report_of(const std::string& name) const {
    out("cp -r " + shell_quote(source_dir + "/tests/sweep/" + name) + " r");
    for (const std::string format : {"markdown", "csv", "json", "junit", "html"})
      EXPECT_TRUE(contains(lower(out("pa-sweep report r --format " + format)), "simulated"));
    return out("pa-sweep report r --exit-code", 1);
  }

  /// The JSON report has each member of each stored record.
  void expect_whole_records() const {
    std::map<std::string, nlohmann::json> reported;
    const auto report = nlohmann::json::parse(out("pa-sweep report r --format json"));
    for (const auto& cell : report.at("cells")) reported[cell.at("id")] = cell;
    const Words lines = split(read("r/results.jsonl"), "\n");
    ASSERT_EQ(reported.size(), lines.size());
    for (const std::string& line : lines) {
      const auto stored = nlohmann::json::parse(line);
      for (const auto& [key, value] : stored.items())
        EXPECT_EQ(reported.at(stored.at("id")).at(key), value) << key;
    }
  }
};

TEST_F(ReleasedFolder, ASweepOfTheFirstRelease) {
  const std::string report = report_of("results-0.1");
  EXPECT_TRUE(contains(report, "6 cells: 3 OK, 2 CRASH, 1 SKIP. Negative controls: 1 of 1 OK."));
  EXPECT_TRUE(contains(report, "FAILED: 1 unexpected finding, 1 known finding."));
  EXPECT_TRUE(contains(out("pa-sweep diff r r"), "2 as before"));
  expect_whole_records();
}

TEST_F(ReleasedFolder, ASweepOfTheSecondRelease) {
  const std::string report = report_of("results-0.2");
  EXPECT_TRUE(contains(report, "5 cells: 1 OK, 2 CRASH, 2 WRONG. Negative controls: 1 of 1 OK."));
  EXPECT_TRUE(contains(report, "FAILED: 3 unexpected findings, 1 known finding."));
  EXPECT_TRUE(contains(report, "--first-call 6 --device sim  # stress"));
  EXPECT_TRUE(contains(report, "64% of 6,203 instructions ran"));
  EXPECT_TRUE(contains(out("pa-sweep diff r r"), "4 as before"));
  expect_whole_records();
}

TEST_F(ReleasedFolder, AnAuditOfTheSecondRelease) {
  const std::string report = report_of("audit-0.2");
  EXPECT_TRUE(contains(report, "Fault 1: reads past block_table\n"));
  EXPECT_TRUE(contains(report, "Fault 2: reads before K with a padded batch"));
  EXPECT_TRUE(contains(report, "1 binary audited, with 31 cases. 1 not audited."));
  EXPECT_TRUE(contains(report, "Coverage: 91.6% of its instructions ran."));
  EXPECT_TRUE(contains(report, "FAILED: 2 new faults in 1 binary, 78 new hazards in 1 binary"));
  const std::string json = out("pa-sweep report r --format json");
  EXPECT_EQ(json_at(json, "/binaries/0/findings/1/needs"), "padding");
  EXPECT_EQ(json_at(json, "/binaries/0/output/compared"), "30");
  EXPECT_EQ(json_at(json, "/binaries/1/hazards/0/pc"), "0x7ba4");
  EXPECT_EQ(json_at(json, "/positive_controls/0/label"), "CRASH@0");
}

}  // namespace
}  // namespace pa::test
