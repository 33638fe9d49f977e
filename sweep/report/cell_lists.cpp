#include "sweep/report/cell_lists.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/core.h>

#include "support/text.hpp"
#include "sweep/escape.hpp"
#include "sweep/report/folded_commands.hpp"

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

/// After stress, it is that of the call at fault. A control or a single case is followed by its
/// name.
std::string command_line_of(const Sweep& sweep, size_t cell) {
  const auto& outcome = sweep.outcomes[cell];
  const bool was_replayed = outcome && outcome->stress && !outcome->stress->command.empty();
  const Grid& grid = sweep.plan.grid(cell);
  const bool named = !grid.name.empty() && (grid.role == Role::control || grid.size() == 1);
  return (was_replayed ? outcome->stress->command : sweep.command(cell)) +
         (named ? "  # " + one_line(grid.name) : "");
}

struct ListSection {
  Standing standing;
  const char* heading;
  size_t most_commands;  ///< For each cause.
  bool folds;
};

std::string command_list(const Sweep& sweep, std::span<const size_t> cells,
                         const ListSection& section) {
  const size_t most_cells = section.folds ? cells.size() : section.most_commands;
  const std::vector<std::string> commands =
      texts_of(cells.first(std::min(cells.size(), most_cells)),
               [&](size_t cell) { return command_line_of(sweep, cell); });
  std::string text;
  size_t listed = 0;
  for (size_t shown = 0; shown < section.most_commands && listed < commands.size(); ++shown) {
    const auto next =
        fold_first(std::span(commands).subspan(listed, section.folds ? std::dynamic_extent : 1));
    text += next.text;
    listed += next.count;
  }
  if (listed < cells.size()) {
    text += fmt::format("# and {} more; `pa-sweep report --format csv` lists them\n",
                        cells.size() - listed);
  }
  return text;
}

Code list_by_cause(const Assessment& assessment, const ListSection& section) {
  std::map<std::string, size_t> group_of;
  std::vector<std::vector<size_t>> groups;
  for (const size_t cell : assessment.cells_that_are(section.standing)) {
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
    text += command_list(assessment.sweep, cells, section);
  }
  return {std::move(text), "sh"};
}

}  // namespace

Document cell_lists_of(const Assessment& assessment, bool brief) {
  // More would scroll the tables away.
  const size_t most = brief ? 20 : SIZE_MAX;
  Document document;
  for (const ListSection& section : std::initializer_list<ListSection>{
           {Standing::failed_control, "Failed controls", most, brief},
           {Standing::unexpected, "Unexpected findings", most, brief},
           {Standing::error, "Errors: the tool could not tell", most, brief},
           {Standing::missing, "Missing cells", std::min<size_t>(most, 1000), false},
           {Standing::stopped_failing, "Known findings that stopped failing", most, brief},
           {Standing::known, "Known findings", most, true},
           {Standing::skipped, "Skipped", 1, false}}) {
    if (assessment.cells_that_are(section.standing).empty()) continue;
    document.emplace_back(Heading{section.heading});
    document.emplace_back(list_by_cause(assessment, section));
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
