#include "sweep/report/cell_lists.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "support/text.hpp"
#include "sweep/escape.hpp"

namespace pa::sweep {
namespace {

std::string cause_of(const Assessment& assessment, size_t cell) {
  const auto& outcome = assessment.sweep.outcomes[cell];
  if (!outcome) return "never finished";
  std::string cause = fmt::format("{}: {}", outcome->kind(), outcome->reason);
  const Expectation* known = assessment.expectation(cell);
  if (known != nullptr && !known->reason.empty()) cause += "; known as: " + known->reason;
  if (is_finding(outcome->verdict) && !outcome->setting->caution.empty())
    cause += "; " + outcome->setting->caution;
  return cause;
}

/// After stress, that of the call at fault.
std::string shortest_command(const Sweep& sweep, size_t cell) {
  const auto& outcome = sweep.outcomes[cell];
  if (outcome && outcome->stress && !outcome->stress->command.empty())
    return outcome->stress->command;
  return sweep.command(cell);
}

void list_by_cause(Document& document, const Assessment& assessment, Standing standing,
                   size_t most_commands) {
  const Plan& plan = assessment.sweep.plan;
  std::map<std::string, size_t> group_of;
  std::vector<std::vector<size_t>> groups;
  for (const size_t cell : assessment.cells_that_are(standing)) {
    const auto entry =
        group_of.try_emplace(without_numbers(cause_of(assessment, cell)), groups.size());
    if (entry.second) groups.emplace_back();
    groups[entry.first->second].push_back(cell);
  }
  std::string text;
  for (const auto& cells : groups) {
    const std::string cause = cause_of(assessment, cells[0]);
    const bool alike = cause == cause_of(assessment, cells.back());
    text += fmt::format("{}# {} ({}{})\n", text.empty() ? "" : "\n", one_line(cause),
                        alike ? "" : "the first of ", count_of(std::ssize(cells), "cell"));
    for (size_t i = 0; i < std::min(cells.size(), most_commands); ++i) {
      const Grid& grid = plan.grid(cells[i]);
      const bool named = !grid.name.empty() && (grid.role == Role::control || grid.size() == 1);
      text += shortest_command(assessment.sweep, cells[i]) +
              (named ? "  # " + one_line(grid.name) : "") + "\n";
    }
    if (cells.size() > most_commands) {
      text += fmt::format("# and {} more; `pa-sweep report --format csv` lists them\n",
                          cells.size() - most_commands);
    }
  }
  document.emplace_back(Code{std::move(text), "sh"});
}

}  // namespace

Document cell_lists_of(const Assessment& assessment, size_t most_commands) {
  struct Section {
    Standing standing;
    const char* heading;
    size_t most_commands;
  };
  Document document;
  for (const Section& section : std::initializer_list<Section>{
           {Standing::failed_control, "Failed controls", most_commands},
           {Standing::unexpected, "Unexpected findings", most_commands},
           {Standing::error, "Errors: the tool could not tell", most_commands},
           {Standing::missing, "Missing cells", std::min<size_t>(most_commands, 1000)},
           {Standing::stopped_failing, "Known findings that stopped failing", most_commands},
           {Standing::known, "Known findings", most_commands},
           {Standing::skipped, "Skipped", 1}}) {
    if (assessment.cells_that_are(section.standing).empty()) continue;
    document.emplace_back(Heading{section.heading});
    list_by_cause(document, assessment, section.standing, section.most_commands);
  }
  return document;
}

std::string without_numbers(std::string text) {
  bool in_number = false;
  char before = ' ';
  std::erase_if(text, [&](char c) {
    const bool digit = c >= '0' && c <= '9';
    in_number = in_number ? c != ' ' : digit && (before == ' ' || before == '(');
    before = c;
    return in_number;
  });
  return text;
}

}  // namespace pa::sweep
