#include "sweep/audit/report/formats.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "sweep/audit/report/hazards.hpp"
#include "sweep/audit/report/sections.hpp"
#include "sweep/escape.hpp"
#include "sweep/report/junit.hpp"
#include "sweep/report/overview.hpp"
#include "sweep/report/page.hpp"
#include "sweep/store/versioned.hpp"
#include "sweep/terminal.hpp"

namespace pa::sweep::audit {
namespace {

/// On a terminal the end is what stays in sight, so the faults and the summary come last.
std::string text_report(const Assessment& assessment) {
  Document document{Heading{assessment.audit.outline.title, 1}};
  append(document, binaries_of(assessment));
  append(document, hazards_of(assessment));
  append(document, faults_of(assessment));
  document.emplace_back(Heading{"Summary"});
  append(document, summary_of(assessment));
  return as_text(document, wants_colour());
}

std::string markdown_report(const Assessment& assessment) {
  Document document{Heading{assessment.audit.outline.title, 1}};
  append(document, summary_of(assessment));
  append(document, faults_of(assessment));
  append(document, hazards_of(assessment));
  append(document, binaries_of(assessment));
  return as_markdown(document);
}

/// A row for each finding, one for a binary that has none, and one for each hazard that has
/// changed.
std::string csv_report(const Assessment& assessment) {
  std::string text =
      "path,arch,sha256,simulated,cases,coverage,label,status,needs,fault,reason,command\n";
  const auto add = [&](const BinaryResult& binary, const Finding& finding) {
    const bool is_fault = !finding.fault.empty();
    const std::vector<std::string> cells{
        binary.path,
        binary.arch,
        binary.sha256,
        binary.is_simulated ? "yes" : "no",
        std::to_string(binary.cases),
        binary.share() ? fmt::format("{:.4f}", *binary.share()) : "",
        finding.label,
        name_or(finding.status, ""),
        is_fault ? name_of(finding.tier) : "",
        finding.fault,
        finding.reason,
        finding.command};
    text += join(texts_of(cells, csv_cell), ",") + "\n";
  };
  for (const BinaryResult* binary : assessment.audited()) {
    for (const Finding& finding : binary->findings) add(*binary, finding);
    if (!binary->problem.empty()) {
      add(*binary, {"INCOMPLETE", binary->problem});
    } else if (binary->findings.empty()) {
      add(*binary, {"OK"});
    }
  }
  for (const BinaryResult* binary : assessment.listed()) {
    for (const Hazard& hazard : binary->hazards) {
      if (hazard.has_changed())
        add(*binary, {"HAZARD", hazard_text(hazard), hazard.command, hazard.status});
    }
  }
  for (const Omission& each : assessment.not_audited())
    add({each.path}, {"NOT AUDITED", each.reason});
  return text;
}

std::string json_report(const Assessment& assessment) {
  const Audit& audit = assessment.audit;
  Json object{{"schema", folder_schema},
              {"title", audit.outline.title},
              {"exit_code", assessment.exit_code()},
              {"doubts", assessment.doubts()},
              {"unchanged", audit.outline.unchanged},
              {"positive_controls", positive_controls_to_json(audit.positive_controls)},
              {"binaries", Json::array()},
              {"not_audited", Json::array()}};
  for (const BinaryResult* binary : assessment.listed())
    object["binaries"].push_back(result_to_json(*binary));
  for (const Omission& each : assessment.not_audited())
    object["not_audited"].push_back({{"path", each.path}, {"reason", each.reason}});
  return json_line(object) + "\n";
}

/// Each finding as a comment and a command, for a shell.
std::string findings_text(const BinaryResult& binary) {
  std::string text;
  for (const Finding& finding : binary.findings)
    text += fmt::format("# {}\n{}\n", one_line(finding_text(finding)), finding.command);
  for (const std::string& hazard : changed_hazard_texts(binary))
    text += fmt::format("# {}\n", one_line(hazard));
  return text;
}

/// A test for each binary. One whose findings are all as before is skipped, like a known finding.
junit::TestCase test_of(const BinaryResult& binary) {
  junit::TestCase test{.group = "audit." + binary.arch,
                       .name = binary.label() + (binary.is_simulated ? " (simulated)" : ""),
                       .message = verdict_of(binary),
                       .body = findings_text(binary)};
  const auto counted = std::ranges::find_if(binary.findings, &Finding::counts);
  if (counted != binary.findings.end()) {
    test.element = "failure";
    test.message = finding_text(*counted);
  } else if (binary.has_new_hazard()) {
    test.element = "failure";
    test.message = changed_hazard_texts(binary).front();
  } else if (!binary.problem.empty()) {
    test.element = "error";
    test.message = binary.problem;
  } else if (test.message != "OK") {
    test.element = "skipped";
  }
  return test;
}

std::string junit_report(const Assessment& assessment) {
  std::vector<junit::TestCase> tests;
  for (const std::string& doubt : assessment.doubts())
    tests.push_back({"audit", doubt, "error", doubt});
  for (const BinaryResult* binary : assessment.listed()) tests.push_back(test_of(*binary));
  for (const Omission& each : assessment.not_audited()) {
    if (each.is_doubt) tests.push_back({"not audited", each.path, "error", each.reason});
  }
  std::map<std::string_view, size_t> counts;
  for (const junit::TestCase& test : tests) {
    if (test.element != nullptr) ++counts[test.element];
  }
  return junit::head(assessment.audit.outline.title,
                     {tests.size(), counts["failure"], counts["error"], counts["skipped"]}, {}) +
         join(texts_of(tests, &junit::TestCase::text), "") + junit::tail;
}

CellView view_of(const BinaryResult& binary) {
  const std::string verdict = verdict_of(binary);
  const std::map<std::string, std::string> classes{{"INCOMPLETE", "error"},
                                                   {"new hazard", "wrong"},
                                                   {"not run", "skip"},
                                                   {"no new finding", "ok known"}};
  std::vector<std::string> lines = texts_of(binary.findings, finding_text);
  std::ranges::copy(changed_hazard_texts(binary), std::back_inserter(lines));
  std::ranges::copy(binary.notes, std::back_inserter(lines));
  if (!binary.problem.empty()) lines.push_back(binary.problem);
  for (const KernelCoverage& kernel : binary.coverage)
    lines.push_back(coverage_text(kernel, join(gap_texts(kernel), ", ")));
  return {.classes = classes.contains(verdict) ? classes.at(verdict)
                                               : lower(verdict.substr(0, verdict.find('@'))),
          .name = binary.label(),
          .status = binary.device,
          .detail = join(lines, "\n"),
          .command = join(texts_of(binary.findings, &Finding::command), "\n")};
}

std::string html_report(const Assessment& assessment) {
  Document body = faults_of(assessment);
  append(body, hazards_of(assessment));
  append(body, binaries_of(assessment));
  body.emplace_back(Bullets{texts_of(assessment.audit.runs, run_text)});
  std::string text;
  write_page({assessment.audit.outline.title, assessment.exit_code(), summary_of(assessment),
              "Click a binary's verdict for its findings, their commands and its coverage.",
              std::move(body), [&](size_t row) { return view_of(*assessment.listed()[row]); }},
             [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace

void print_report(std::string_view format, const Assessment& assessment) {
  const std::map<std::string_view, std::string (*)(const Assessment&)> writers{
      {"text", text_report}, {"markdown", markdown_report}, {"csv", csv_report},
      {"json", json_report}, {"junit", junit_report},       {"html", html_report}};
  print(writers.at(format)(assessment));
}

}  // namespace pa::sweep::audit
