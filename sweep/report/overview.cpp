#include "sweep/report/overview.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include <nlohmann/json.hpp>

#include "repro/case/spelling.hpp"
#include "support/demangle.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "sweep/report/dimension.hpp"
#include "sweep/report/trigger.hpp"

namespace pa::sweep {
namespace {

constexpr size_t most_listed = 12;

std::vector<size_t> all_cells(const Plan& plan) {
  std::vector<size_t> cells(plan.size());
  std::iota(cells.begin(), cells.end(), 0);
  return cells;
}

bool has_own_table(const Grid& grid) { return grid.role == Role::cell && grid.size() > 1; }

/// Its name, and the values that all its cells share but other grids do not.
std::string grid_heading(const Plan& plan, size_t index) {
  const auto& grids = plan.matrix().grids;
  const Grid& grid = grids[index];
  std::vector<std::string> fixed;
  for (const Axis& axis : grid.axes) {
    const auto differs = [&](const Grid& other) {
      const Axis* same = find_axis(other.axes, axis.field);
      return other.role == Role::cell && (same == nullptr || same->values != axis.values);
    };
    if (axis.values.size() == 1 && !plan.value(plan.cells_of_grid(index)[0], *axis.field).empty() &&
        (axis.field->group == "Shape" || std::ranges::any_of(grids, differs))) {
      fixed.push_back(axis.field->name + " " + Dimension{axis.field, axis.values}.text(0));
    }
  }
  if (grid.name.empty()) return fixed.empty() ? "" : "At " + join(fixed, ", ");
  return fixed.empty() ? grid.name : fmt::format("{} ({})", grid.name, join(fixed, ", "));
}

std::string counts_of(const Assessment& assessment) {
  const Sweep& sweep = assessment.sweep;
  std::map<std::string_view, int64_t> by_kind;
  int64_t cells = 0;
  int64_t controls_ok = 0;
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    if (sweep.plan.role(cell) == Role::control) {
      controls_ok += assessment.standing(cell) == Standing::passed ? 1 : 0;
    } else {
      ++cells;
      ++by_kind[sweep.outcomes[cell] ? sweep.outcomes[cell]->kind() : "MISSING"];
    }
  }
  std::vector<std::string> parts;
  for (const char* kind : {"OK", "CRASH", "WRONG", "HANG", "FLAKY", "SKIP", "ERROR", "MISSING"}) {
    if (by_kind.contains(kind)) parts.push_back(with_commas(by_kind[kind]) + " " + kind);
  }
  std::string text =
      count_of(cells, "cell") + (parts.empty() ? "" : ": " + join(parts, ", ")) + ".";
  if (const int64_t controls = static_cast<int64_t>(sweep.plan.size()) - cells; controls > 0) {
    text += fmt::format(" Negative controls: {} of {} OK.", controls_ok, controls);
  }
  const auto devices = sweep.devices();
  if (const size_t simulated = std::ranges::count_if(devices, &DeviceIdentity::is_simulated)) {
    text +=
        simulated == devices.size() ? " Simulated on the CPU." : " Partly simulated on the CPU.";
  }
  return text;
}

/// Where a cell had less stress than it asked for.
std::vector<std::string> shortfalls_of_stress(const Sweep& sweep) {
  int64_t in_turn = 0;
  int64_t with_calls_left_out = 0;
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    const auto& outcome = sweep.outcomes[cell];
    if (!outcome || !outcome->stress) continue;
    if (!outcome->setting->device.is_gpu() && !sweep.plan.case_of(cell).is_serialised()) ++in_turn;
    if (outcome->stress->refused_shapes) ++with_calls_left_out;
  }
  std::vector<std::string> sentences;
  if (in_turn > 0) {
    sentences.push_back(fmt::format("In {} the calls ran in turn: streams and graphs need a GPU.",
                                    count_of(in_turn, "cell")));
  }
  if (with_calls_left_out > 0) {
    sentences.push_back(
        fmt::format("In {} mix drew shapes that the kernel does not take, and left them out.",
                    count_of(with_calls_left_out, "cell")));
  }
  return sentences;
}

/// For each kind of finding, one sentence over the whole sweep, or else one for each grid.
std::vector<std::string> triggers_of(const Sweep& sweep) {
  std::set<std::string_view> kinds;
  for (const auto& outcome : sweep.outcomes) {
    if (outcome && is_finding(outcome->verdict)) kinds.insert(outcome->kind());
  }
  std::vector<std::string> sentences;
  const auto& grids = sweep.plan.matrix().grids;
  for (const std::string_view kind : kinds) {
    std::string sentence = trigger_sentence(sweep, all_cells(sweep.plan), kind);
    if (!sentence.empty()) {
      sentences.push_back(sentence);
      continue;
    }
    for (size_t i = 0; i < grids.size() && sentences.size() < most_listed; ++i) {
      if (!has_own_table(grids[i])) continue;
      sentence = trigger_sentence(sweep, sweep.plan.cells_of_grid(i), kind);
      if (sentence.empty()) continue;
      const std::string heading = grid_heading(sweep.plan, i);
      sentences.push_back(fmt::format(
          "Within {}: {}", heading.empty() ? fmt::format("grid {}", i + 1) : '"' + heading + '"',
          sentence));
    }
  }
  return sentences;
}

std::string expectation_text(const Expectation& known) {
  std::vector<std::string> parts;
  const auto add = [&](const std::string& key, const std::vector<std::string>& values) {
    if (values.empty()) return;
    parts.push_back(fmt::format("{} {}{}", key, values[0], values.size() > 1 ? ",..." : ""));
  };
  if (!known.verdict.empty()) parts.push_back(known.verdict);
  for (const Axis& axis : known.where) add(axis.field->name, axis.values);
  add("buffer", known.buffers);
  add("kind", known.kinds);
  add("runtime", known.runtimes);
  add("sha256", known.hashes);
  if (!known.reason.empty()) parts.push_back('"' + known.reason + '"');
  return join(parts, ", ");
}

/// "7 of 10 cells skipped" when that is most of them, or "".
std::string most_skipped(const Assessment& assessment) {
  int64_t cells = 0;
  int64_t skipped = 0;
  for (size_t cell = 0; cell < assessment.sweep.plan.size(); ++cell) {
    if (assessment.sweep.plan.role(cell) != Role::cell) continue;
    ++cells;
    if (assessment.standing(cell) == Standing::skipped) ++skipped;
  }
  if (2 * skipped <= cells) return "";
  return fmt::format("{} of {} skipped", with_commas(skipped), count_of(cells, "cell"));
}

std::string conclusion_of(const Assessment& assessment) {
  std::vector<std::string> parts;
  const auto mention = [&](Standing standing, std::string_view noun, std::string_view rest = "") {
    const auto& cells = assessment.cells_that_are(standing);
    if (!cells.empty()) parts.push_back(count_of(std::ssize(cells), noun).append(rest));
  };
  mention(Standing::failed_control, "failed control");
  if (std::ranges::any_of(assessment.sweep.positive_controls, missed_its_fault)) {
    parts.emplace_back("a failed positive control");
  }
  mention(Standing::unexpected, "unexpected finding");
  mention(Standing::error, "cell", " in ERROR");
  mention(Standing::missing, "cell", " missing");
  mention(Standing::known, "known finding");
  mention(Standing::stopped_failing, "known finding", " that stopped failing");
  parts.insert(parts.end(), assessment.doubts().begin(), assessment.doubts().end());
  if (parts.empty()) parts.emplace_back("no findings");
  if (const std::string skipped = most_skipped(assessment); !skipped.empty())
    parts.push_back(skipped);
  return conclusion_text(assessment.exit_code(), parts);
}

/// The values of a field over the whole matrix.
std::string values_of(const Plan& plan, const Field& field) {
  const auto values = plan.matrix().values_of(field);
  return prose_list({values.begin(), values.end()});
}

Document coverage_of(const Sweep& sweep) {
  if (!sweep.plan.matrix().coverage) return {};
  Document document{Heading{"Coverage"}};
  if (sweep.coverage.empty())
    document.emplace_back(Paragraph{"None was measured: no cell ran on sim."});
  for (const KernelCoverage& kernel : sweep.coverage)
    document.emplace_back(Paragraph{coverage_text(kernel, longest_gaps_text(kernel))});
  return document;
}

}  // namespace

std::string title_of(const Sweep& sweep) {
  return sweep.plan.matrix().title.empty() ? "pa-sweep" : sweep.plan.matrix().title;
}

Document summary_of(const Assessment& assessment) {
  const Sweep& sweep = assessment.sweep;
  Bullets facts{triggers_of(sweep)};
  facts.items.insert(facts.items.begin(), counts_of(assessment));
  std::ranges::copy(shortfalls_of_stress(sweep), std::back_inserter(facts.items));
  for (const size_t i : assessment.unmatched_expectations()) {
    facts.items.push_back(fmt::format("[[expect]] {} matches no cell: {}.", i + 1,
                                      expectation_text(sweep.plan.matrix().expectations[i])));
  }
  for (const Outcome& control : sweep.positive_controls) {
    if (!is_finding(control.verdict) || missed_its_fault(control)) {
      facts.items.push_back(positive_control_text(control));
    }
  }
  for (const RunInfo& run : sweep.runs) {
    facts.items.insert(facts.items.end(), run.incidents.begin(), run.incidents.end());
  }
  return {facts, Paragraph{conclusion_of(assessment), true}};
}

Document tables_of(const Assessment& assessment, const Layout& layout) {
  const Plan& plan = assessment.sweep.plan;
  const auto& grids = plan.matrix().grids;
  Document document;
  std::vector<NamedCell> cases;
  std::vector<NamedCell> controls;
  for (size_t i = 0; i < grids.size(); ++i) {
    const auto& cells = plan.cells_of_grid(i);
    if (!has_own_table(grids[i]) || cells.size() < 2) {
      auto& list = grids[i].role == Role::cell ? cases : controls;
      for (const size_t cell : cells) list.push_back({cell, grids[i].name});
    } else if (layout.rows == nullptr) {
      if (auto heading = grid_heading(plan, i); !heading.empty()) {
        document.emplace_back(Heading{std::move(heading)});
      }
      append(document, pivot_table(assessment, cells, layout));
    }
  }
  auto cells = all_cells(plan);
  std::erase_if(cells, [&](size_t cell) { return plan.role(cell) != Role::cell; });
  if (layout.rows != nullptr && !cells.empty()) {
    append(document, pivot_table(assessment, cells, layout));
  } else if (!cases.empty()) {
    if (!document.empty()) document.emplace_back(Heading{"Cases"});
    append(document, list_table(assessment, cases, layout));
  }
  if (!controls.empty()) {
    document.emplace_back(Heading{"Negative controls, which must be OK"});
    append(document, list_table(assessment, controls, layout));
  }
  return document;
}

Document setting_of(const Sweep& sweep) {
  const Matrix& matrix = sweep.plan.matrix();
  std::vector<std::string> items;
  const auto kernels = sweep.kernels();
  for (size_t i = 0; i < std::min(kernels.size(), most_listed); ++i) {
    items.push_back("kernel: " + kernel_text(kernels[i]));
  }
  if (kernels.size() > most_listed) {
    items.push_back(fmt::format("and {} more kernels", kernels.size() - most_listed));
  }
  for (const DeviceIdentity& device : sweep.devices())
    items.push_back("device: " + device_text(device));
  items.push_back(!matrix.exec.empty() ? "command: " + matrix.exec
                                       : fmt::format("placement: {}; check: {}",
                                                     values_of(sweep.plan, field("placement")),
                                                     values_of(sweep.plan, field("check"))));
  if (matrix.trials > 1) items.push_back(fmt::format("{} trials of each cell", matrix.trials));
  if (matrix.sample > 0) {
    items.push_back(fmt::format("a sample of the matrix, with seed {}", matrix.sample_seed));
  }
  for (const Outcome& control : sweep.positive_controls) {
    if (!is_finding(control.verdict) || missed_its_fault(control)) continue;
    const std::string text = positive_control_text(control);
    if (std::ranges::count(items, text) == 0) items.push_back(text);
  }
  if (sweep.positive_controls.empty()) items.emplace_back("no positive control");
  Document document = coverage_of(sweep);
  append(document, {Heading{"What ran"}, Bullets{items}});
  return document;
}

std::string positive_control_text(const Outcome& control) {
  const std::string what = fmt::format("{} on {}", control.setting->kernel.name,
                                       name_or(control.setting->device.kind, ""));
  if (missed_its_fault(control)) {
    return fmt::format(
        "POSITIVE CONTROL FAILED: {} gave {}, not {}, so an OK here proves little: {}", what,
        control.label, control.expected, control.command);
  }
  if (is_finding(control.verdict)) {
    return fmt::format("positive control: {} was caught ({})", what, control.label);
  }
  return fmt::format("positive control could not run ({}): {}", control.reason, control.command);
}

Json positive_controls_to_json(const std::vector<Outcome>& controls) {
  Json array = Json::array();
  for (const Outcome& control : controls)
    array.push_back(
        {{"expected", control.expected}, {"label", control.label}, {"command", control.command}});
  return array;
}

std::string first_few(std::vector<std::string> texts) {
  constexpr size_t most = 4;
  if (texts.size() > most + 1) {
    const size_t rest = texts.size() - most;
    texts.resize(most);
    texts.push_back(fmt::format("{} more", rest));
  }
  return prose_list(std::move(texts));
}

std::string longest_gaps_text(KernelCoverage kernel) {
  std::ranges::sort(kernel.gaps, {},
                    [](const CodeGap& gap) { return std::pair(-gap.count, gap.first); });
  return first_few(gap_texts(kernel));
}

std::string coverage_text(const KernelCoverage& kernel, const std::string& gaps) {
  return fmt::format("{} ({}, sha256 {:.12}): {} of {} ran{}", short_name(kernel.symbol),
                     kernel.arch, kernel.sha256, percent_text(share_reached({kernel})),
                     count_of(kernel.instructions, "instruction"),
                     kernel.gaps.empty() ? "." : ". Not reached: " + gaps);
}

std::string run_text(const RunInfo& run) {
  return fmt::format("started {} on {} by {}{}", run.started, run.host, run.tool,
                     run.shard.count > 1 ? ", shard " + run.shard.text() : "");
}

std::string conclusion_text(int code, const std::vector<std::string>& parts) {
  const char* word = code == exit_code::finding ? "FAILED" : "INCOMPLETE";
  return fmt::format("{}: {}.", code == exit_code::ok ? "PASSED" : word, join(parts, ", "));
}

std::string kernel_text(const KernelIdentity& kernel) {
  return fmt::format("{} ({}{}sha256 {:.12}{}{:.10})", kernel.name, kernel.arch,
                     kernel.arch.empty() ? "" : ", ", kernel.sha256,
                     kernel.commit.empty() ? "" : ", commit ", kernel.commit);
}

}  // namespace pa::sweep
