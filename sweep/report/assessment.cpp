#include "sweep/report/assessment.hpp"

#include <algorithm>

#include "support/errors.hpp"
#include "support/text.hpp"
#include "sweep/store/replaced_files.hpp"

namespace pa::sweep {
namespace {

/// "6.4" is found in "HIP 6.4.1", and not in "HIP 6.40" or "HIP 7.6.4".
bool has_version(std::string_view runtime, std::string_view wanted) {
  const std::string text = lower(runtime);
  const std::string word = lower(wanted);
  const auto is_digit = [&](size_t i) {
    return i < text.size() && text[i] >= '0' && text[i] <= '9';
  };
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    const bool inside = is_digit(at) && at > 0 && (is_digit(at - 1) || text[at - 1] == '.');
    if (!inside && !is_digit(at + word.size())) return true;
  }
  return false;
}

bool any_or_none(const std::vector<std::string>& items, const auto& matches) {
  return items.empty() || std::ranges::any_of(items, matches);
}

bool holds_in(const Expectation& known, const Setting& setting) {
  return any_or_none(known.runtimes,
                     [&](auto& each) { return has_version(setting.device.runtime, each); }) &&
         any_or_none(known.hashes,
                     [&](auto& each) { return setting.kernel.sha256.starts_with(each); });
}

/// A known crash may show in only some trials.
bool foresees(const Expectation& known, const Outcome& outcome) {
  const Signature& fault = outcome.signature;
  const bool has_verdict = known.verdict.empty() || known.verdict == outcome.label ||
                           known.verdict == outcome.kind() ||
                           known.verdict == verdict_name(outcome.verdict);
  return has_verdict &&
         any_or_none(known.buffers, [&](auto& each) { return each == fault.buffer; }) &&
         any_or_none(known.kinds, [&](auto& each) { return fault.is_of_kind(each); });
}

}  // namespace

std::string_view standing_name(Standing standing) {
  constexpr std::array names{"failed-control",  "unexpected", "error",   "missing",
                             "stopped-failing", "known",      "skipped", "passed"};
  return names.at(static_cast<size_t>(standing));
}

Assessment::Assessment(const Sweep& stored) : sweep(stored), expectations_(stored.plan.size()) {
  for (const Expectation& known : sweep.plan.matrix().expectations) {
    for (Axis& axis : sorted_where_.emplace_back(known.where)) std::ranges::sort(axis.values);
  }
  anything_ran_ = std::ranges::any_of(
      sweep.outcomes, [](const auto& outcome) { return outcome && is_decided(outcome->verdict); });
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    standings_.push_back(assess(cell));
    by_standing_.at(static_cast<size_t>(standings_.back())).push_back(cell);
  }
  find_doubts();
}

void Assessment::find_doubts() {
  // With more shards than cells some have none, and have done all that was asked of them.
  bool has_cells = false;
  bool has_verdict = false;
  bool has_tested = false;
  for (size_t cell = 0; cell < sweep.plan.size(); ++cell) {
    if (sweep.plan.role(cell) != Role::cell) continue;
    has_cells = true;
    const auto& outcome = sweep.outcomes[cell];
    if (!outcome || !is_decided(outcome->verdict)) continue;
    has_verdict = true;
    has_tested = has_tested || !outcome->compared_nothing;
  }
  if (!anything_ran_ && sweep.plan.size() > 0) {
    doubts_.emplace_back("nothing ran");
  } else if (has_cells && !has_tested) {
    doubts_.emplace_back(has_verdict ? "no cell had a row to compare" : "nothing ran but controls");
  }
  for (const std::string& name : replaced_files(sweep))
    doubts_.push_back(name + " changed during the sweep");
}

bool Assessment::covers(size_t expectation, size_t cell) const {
  const Expectation& known = sweep.plan.matrix().expectations[expectation];
  const Outcome& outcome = *sweep.outcomes[cell];
  return selects(expectation, cell) && holds_in(known, *outcome.setting) &&
         (outcome.verdict == Verdict::ok || foresees(known, outcome));
}

std::vector<size_t> Assessment::unmatched_expectations() const {
  if (sweep.plan.is_shard()) return {};  // Its cells may be in another.
  const auto may_match = [&](size_t expectation, size_t cell) {
    if (sweep.plan.role(cell) != Role::cell || standing(cell) == Standing::skipped) return false;
    const bool is_open = standing(cell) == Standing::missing || standing(cell) == Standing::error;
    return is_open ? selects(expectation, cell) : covers(expectation, cell);
  };
  std::vector<size_t> unmatched;
  for (size_t i = 0; i < sorted_where_.size(); ++i) {
    size_t cell = 0;
    while (cell < sweep.plan.size() && !may_match(i, cell)) ++cell;
    if (cell == sweep.plan.size()) unmatched.push_back(i);
  }
  return unmatched;
}

bool Assessment::selects(size_t expectation, size_t cell) const {
  return std::ranges::all_of(sorted_where_[expectation], [&](const Axis& axis) {
    return std::ranges::binary_search(axis.values, sweep.plan.value(cell, *axis.field));
  });
}

Standing Assessment::assess(size_t cell) {
  const auto& outcome = sweep.outcomes[cell];
  if (!outcome) return Standing::missing;
  if (outcome->verdict == Verdict::error) return Standing::error;
  const bool ok = outcome->verdict == Verdict::ok;
  if (sweep.plan.role(cell) == Role::control && anything_ran_) {
    return ok ? Standing::passed : Standing::failed_control;
  }
  if (outcome->verdict == Verdict::skip) return Standing::skipped;

  const auto& known = sweep.plan.matrix().expectations;
  for (size_t i = 0; i < known.size(); ++i) {
    if (!covers(i, cell)) continue;
    expectations_[cell] = &known[i];
    return ok ? Standing::stopped_failing : Standing::known;
  }
  return ok ? Standing::passed : Standing::unexpected;
}

const std::vector<size_t>& Assessment::cells_that_are(Standing standing) const {
  return by_standing_.at(static_cast<size_t>(standing));
}

const std::string& Assessment::label(size_t cell) const {
  static const std::string missing = "MISSING";
  return sweep.outcomes[cell] ? sweep.outcomes[cell]->label : missing;
}

int Assessment::exit_code() const {
  const auto any = [&](Standing standing) { return !cells_that_are(standing).empty(); };
  if (any(Standing::unexpected) || any(Standing::failed_control) ||
      std::ranges::any_of(sweep.positive_controls, missed_its_fault)) {
    return exit_code::finding;
  }
  const bool is_complete = !any(Standing::error) && !any(Standing::missing) && doubts_.empty();
  return is_complete ? exit_code::ok : exit_code::undecided;
}

bool missed_its_fault(const Outcome& control) {
  return is_decided(control.verdict) && control.kind() != control.expected;
}

}  // namespace pa::sweep
