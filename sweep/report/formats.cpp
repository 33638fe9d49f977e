#include "sweep/report/formats.hpp"

#include <array>
#include <map>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "repro/case/spelling.hpp"
#include "sweep/escape.hpp"
#include "sweep/report/cell_lists.hpp"
#include "sweep/report/dimension.hpp"
#include "sweep/report/junit.hpp"
#include "sweep/report/overview.hpp"
#include "sweep/store/folder.hpp"
#include "sweep/store/versioned.hpp"
#include "sweep/terminal.hpp"

namespace pa::sweep {
namespace {

/// On a terminal the end is what stays in sight, so the summary comes last.
void write_text(const Assessment& assessment, const ReportOptions& options, const Sink& sink) {
  const Sweep& sweep = assessment.sweep;
  Document document;
  if (!sweep.plan.matrix().title.empty()) document.emplace_back(Heading{title_of(sweep), 1});
  append(document, tables_of(assessment, options.layout));
  append(document, cell_lists_of(assessment, options.brief));
  append(document, setting_of(sweep));
  document.emplace_back(Heading{"Summary"});
  append(document, summary_of(assessment));
  sink(as_text(document, options.colour));
}

void write_markdown(const Assessment& assessment, const ReportOptions& options, const Sink& sink) {
  Document document{Heading{title_of(assessment.sweep), 1}};
  append(document, summary_of(assessment));
  append(document, tables_of(assessment, options.layout));
  append(document, cell_lists_of(assessment, options.brief));
  append(document, setting_of(assessment.sweep));
  sink(as_markdown(document));
}

void write_csv(const Assessment& assessment, const ReportOptions& /*options*/, const Sink& sink) {
  const Sweep& sweep = assessment.sweep;
  std::set<const Field*> columns{&field("bs"),       &field("ctx"),       &field("qlen"),
                                 &field("kv-dtype"), &field("placement"), &field("check")};
  columns.merge(sweep.plan.matrix().fields_in_use());
  std::string line = "id,role,name,";
  for (const Field* column : columns) line += column->key() + ",";
  sink(line + "verdict,label,status,reason,binary,sha256,ran_on,simulated,seconds,command\n");

  const Outcome missing{.setting = std::make_shared<Setting>()};
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    const Outcome& outcome = sweep.outcomes[cell] ? *sweep.outcomes[cell] : missing;
    const KernelIdentity& kernel = outcome.setting->kernel;
    const DeviceIdentity& device = outcome.setting->device;
    line.clear();
    const auto add = [&](std::initializer_list<std::string_view> texts) {
      for (const std::string_view text : texts) line += csv_cell(text) + ',';
    };
    add({id_text(sweep.plan.id(cell)), role_name(sweep.plan.role(cell)),
         sweep.plan.grid(cell).name});
    for (const Field* column : columns) add({sweep.plan.value(cell, *column)});
    add({&outcome == &missing ? "MISSING" : outcome.kind(), assessment.label(cell),
         standing_name(assessment.standing(cell)), outcome.reason, kernel.name, kernel.sha256,
         name_or(device.kind, ""), device.is_simulated() ? "yes" : "no",
         fmt::format("{:.3f}", outcome.seconds), sweep.command(cell)});
    line.back() = '\n';
    sink(line);
  }
}

/// Each cell is its stored record, with "status" added.
void write_json(const Assessment& assessment, const ReportOptions& /*options*/, const Sink& sink) {
  const Sweep& sweep = assessment.sweep;
  Json head{{"schema", folder_schema},
            {"title", title_of(sweep)},
            {"exit_code", assessment.exit_code()},
            {"summary", std::get<Bullets>(summary_of(assessment)[0]).items},
            {"doubts", assessment.doubts()},
            {"counts", Json::object()},
            {"positive_controls", positive_controls_to_json(sweep.positive_controls)},
            {"missing", Json::array()}};
  for (const Standing standing : all_standings) {
    head["counts"][std::string(standing_name(standing))] =
        assessment.cells_that_are(standing).size();
  }
  if (sweep.plan.matrix().coverage) head["coverage"] = coverage_to_json(sweep.coverage);
  std::vector<size_t> finished;
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    if (sweep.outcomes[cell]) {
      finished.push_back(cell);
    } else {
      head["missing"].push_back(
          {{"id", id_text(sweep.plan.id(cell))}, {"command", sweep.command(cell)}});
    }
  }

  std::vector<RecordTexts> texts;
  texts.reserve(sweep.folders.size());
  for (const std::string& folder : sweep.folders) texts.emplace_back(folder + stored::results);
  const auto record_at = [&](size_t i) {
    const Outcome& outcome = *sweep.outcomes[finished[i]];
    Json record = Json::parse(texts[outcome.folder].of(outcome));
    record["status"] = standing_name(assessment.standing(finished[i]));
    return record;
  };
  write_json_with_array(std::move(head), "cells", finished.size(), record_at, sink);
}

/// "failure", "error", "skipped", or null for a test that passes. A known finding is skipped, as
/// pytest does with an expected failure.
const char* junit_element(Standing standing) {
  using enum Standing;
  if (standing == unexpected || standing == failed_control) return "failure";
  if (standing == error || standing == missing) return "error";
  return standing == known || standing == skipped ? "skipped" : nullptr;
}

std::string junit_case(const std::string& group, const std::string& name, const char* element,
                       const std::string& message, const Outcome& outcome) {
  return junit::TestCase{group,          name, element, message, outcome.detail + outcome.command,
                         outcome.seconds}
      .text();
}

void write_junit(const Assessment& assessment, const ReportOptions& /*options*/, const Sink& sink) {
  const Sweep& sweep = assessment.sweep;
  std::map<std::string_view, size_t> counts;
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    if (const char* element = junit_element(assessment.standing(cell))) ++counts[element];
  }
  // A positive control is no test of the user's kernel, so it appears only when it fails.
  std::vector<Outcome> missed = sweep.positive_controls;
  std::erase_if(missed, [](const Outcome& control) { return !missed_its_fault(control); });
  const std::vector<std::string>& doubts = assessment.doubts();
  junit::Properties properties;
  for (const DeviceIdentity& device : sweep.devices())
    properties.emplace_back("device", device_text(device));
  for (const KernelIdentity& kernel : sweep.kernels())
    properties.emplace_back("kernel", kernel_text(kernel));
  sink(junit::head(title_of(sweep),
                   {.tests = sweep.plan.size() + missed.size() + doubts.size(),
                    .failures = counts["failure"] + missed.size(),
                    .errors = counts["error"] + doubts.size(),
                    .skipped = counts["skipped"]},
                   properties));
  for (const std::string& doubt : doubts) sink(junit_case("sweep", doubt, "error", doubt, {}));
  for (const Outcome& control : missed) {
    sink(junit_case("positive control", control.command, "failure",
                    control.label + ", not " + control.expected, control));
  }
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    const Grid& grid = sweep.plan.grid(cell);
    const Outcome missing{.command = sweep.outcomes[cell] ? "" : sweep.command(cell)};
    const Outcome& outcome = sweep.outcomes[cell] ? *sweep.outcomes[cell] : missing;
    const Standing standing = assessment.standing(cell);
    const bool simulated = outcome.setting && outcome.setting->device.is_simulated();
    sink(junit_case(
        fmt::format("{}{}{}", role_name(grid.role), grid.name.empty() ? "" : ".", grid.name),
        cell_name(sweep.plan, cell) + (simulated ? " (simulated)" : ""), junit_element(standing),
        fmt::format("{} ({}) {}", assessment.label(cell), standing_name(standing), outcome.reason),
        outcome));
  }
  sink(junit::tail);
}

}  // namespace

std::span<const Format> formats() {
  static constexpr std::array<Format, 6> table{{{"text", write_text},
                                                {"markdown", write_markdown},
                                                {"csv", write_csv},
                                                {"json", write_json},
                                                {"junit", write_junit},
                                                {"html", write_html}}};
  return table;
}

const Format& format_named(std::string_view name) {
  const std::map<std::string_view, std::string_view> endings{
      {"text", "txt"}, {"markdown", "md"}, {"junit", "xml"}};
  std::vector<Spelling> names;
  for (const Format& format : formats()) {
    names.push_back({format.name, endings.contains(format.name) ? endings.at(format.name) : ""});
  }
  return formats()[parse_choice(name, names)];
}

void print_report(const Format& format, const Assessment& assessment,
                  const ReportOptions& options) {
  std::string pending;
  format.write(assessment, options, [&](std::string_view piece) {
    pending += piece;
    if (pending.size() >= 1 << 16) print(std::exchange(pending, ""));
  });
  print(pending);
}

}  // namespace pa::sweep
