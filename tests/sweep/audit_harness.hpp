// Runs audits on a made-up AITER, and reads their JSON.
#pragma once

#include <algorithm>

#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "tests/common/made_up_aiter.hpp"
#include "tests/sweep/harness.hpp"

namespace pa::test {

/// "STATUS LABEL REASON" for each finding of one binary, without the part in brackets.
inline Words findings_in(const nlohmann::json& binary) {
  Words lines;
  for (const nlohmann::json& finding : binary.at("findings")) {
    const std::string reason = finding.at("reason");
    const std::string status = finding.contains("status") ? finding.value("status", "") + " " : "";
    lines.push_back(status + finding.value("label", "") + " " +
                    reason.substr(0, reason.find(" (")));
  }
  return lines;
}

inline bool lists(const Words& lines, const std::string& line) {
  return std::ranges::count(lines, line) > 0;
}

class AuditScratch : public Scratch {
 public:
  nlohmann::json audit(const std::string& flags, int exit_code) const {
    return nlohmann::json::parse(out("pa-sweep audit --json " + flags, exit_code));
  }

  /// A finding's command must give its label again.
  void expect_commands_to_fail(const nlohmann::json& binary) const {
    for (const nlohmann::json& finding : binary.at("findings")) {
      const std::string command = replaced(finding.at("command"), "DIR", path());
      const ProcessResult result = sh(command);
      EXPECT_TRUE(result.out.starts_with(finding.value("label", ""))) << command << "\n"
                                                                      << result.out << result.err;
    }
  }

  /// Leaves a handful of small cases, for tests of what lies around them.
  const std::string few = " --device sim --ctx 20 --bs 1 --num-kv-heads 1 ";
};

}  // namespace pa::test
