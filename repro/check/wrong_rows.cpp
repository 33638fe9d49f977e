#include "repro/check/wrong_rows.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "repro/attention/query.hpp"
#include "repro/check/row_error.hpp"
#include "repro/check/scan.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr size_t most_runs_named = 6;

/// Every element is a little off, so a bad one is one with at least half the largest error.
size_t first_bad_element(std::span<const float> got, std::span<const float> expected) {
  std::vector<double> errors;
  for (size_t d = 0; d < got.size(); ++d) {
    if (!std::isfinite(got[d])) return d;
    errors.push_back(std::abs(static_cast<double>(got[d]) - expected[d]));
  }
  const double largest = std::ranges::max(errors);
  return std::ranges::find_if(errors, [&](double error) { return error >= largest / 2; }) -
         errors.begin();
}

/// "0, 1 and 4 to 7".
std::string runs_text(const std::set<int64_t>& numbers) {
  std::vector<std::string> runs;
  for (auto next = numbers.begin(); next != numbers.end();) {
    if (runs.size() == most_runs_named) {
      runs.push_back(fmt::format("{} more", std::distance(next, numbers.end())));
      break;
    }
    const int64_t first = *next;
    int64_t last = first;
    if (numbers.contains(first + 1) && numbers.contains(first + 2)) {
      while (numbers.contains(last + 1)) ++last;
    }
    runs.push_back(first == last ? std::to_string(first) : fmt::format("{} to {}", first, last));
    next = numbers.upper_bound(last);
  }
  return prose_list(runs);
}

/// "every head", "heads 2 and 3 of 8"; empty where there is only one.
std::string axis_text(const char* noun, int64_t RowId::* axis, std::span<const RowId> wrong,
                      std::span<const RowId> compared) {
  const auto values_in = [&](std::span<const RowId> rows) {
    std::set<int64_t> values;
    for (const RowId& row : rows) values.insert(row.*axis);
    return values;
  };
  const std::set<int64_t> bad = values_in(wrong);
  const std::set<int64_t> all = values_in(compared);
  if (all.size() == 1) return "";
  if (bad == all) return fmt::format("every {}", noun);
  return fmt::format("{}{} {}", noun, bad.size() > 1 ? "s" : "", runs_text(bad));
}

/// Probes move from head to head, so heads that seem picked at random may share one.
std::string shared_probe(const Call& call, std::span<const RowId> wrong) {
  const std::optional<Probe> first = probe_in(call, wrong.front());
  const auto is_alike = [&](const RowId& row) {
    const std::optional<Probe> own = probe_in(call, row);
    return own && own->role == first->role;
  };
  if (!first || wrong.size() == 1 || !std::ranges::all_of(wrong, is_alike)) return "";
  return fmt::format("each probes {}", first->role);
}

}  // namespace

void describe_row(const Call& call, Mismatch& mismatch) {
  const RowId row = row_in(mismatch);
  const RowOutput output = read_output(call, row);
  const ReferenceRow reference = reference_row(call, row);
  if (mismatch.buffer.empty()) {
    const size_t element = first_bad_element(output.values, reference.values);
    mismatch.element = static_cast<int64_t>(element);
    mismatch.got = {output.values[element]};
    mismatch.expected = {reference.values[element]};
  } else {
    mismatch.got = {output.log_sum_exp};
    mismatch.expected = {reference.log_sum_exp};
  }
  if (mismatch.kind == Mismatch::Kind::unwritten) mismatch.got.reset();

  if (call.problem.is_loaded) return;
  const std::optional<Probe> probe = probe_in(call, row);
  mismatch.probe = probe ? fmt::format("KV token {}, {}", probe->token, probe->role)
                         : "the whole context, with random values";
}

void describe_pattern(const Call& call, std::span<const RowId> wrong,
                      std::span<const RowId> compared, Mismatch& mismatch) {
  mismatch.rows_wrong = std::ssize(wrong);
  mismatch.rows_compared = std::ssize(compared);
  mismatch.pattern = join(distinct({axis_text("sequence", &RowId::sequence, wrong, compared),
                                    axis_text("token", &RowId::token, wrong, compared),
                                    axis_text("head", &RowId::head, wrong, compared),
                                    call.problem.is_loaded ? "" : shared_probe(call, wrong)}),
                          "; ");
}

}  // namespace pa
