// Guesses in which the attention is right, and what becomes of its rows is not.
#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "repro/check/sample.hpp"
#include "repro/diagnosis/guesses.hpp"

namespace pa {
namespace {

/// Each right row, through `change`.
Evidence::Prediction changed_rows(const Evidence& evidence,
                                  std::function<void(const Evidence::Row&, ReferenceRow&)> change) {
  return [&evidence, change = std::move(change)](int64_t token) {
    TokenRows rows;
    for (const Evidence::Row& row : evidence.rows().at(token)) {
      rows.push_back(row.right);
      change(row, rows.back());
    }
    return rows;
  };
}

/// By least squares, with each row counted alike.
double common_factor(const Evidence& evidence) {
  double dots = 0;
  double squares = 0;

  for (const auto& [token, rows] : evidence.rows()) {
    for (const Evidence::Row& row : rows) {
      for (size_t d = 0; d < row.right.values.size(); ++d) {
        const double right = row.right.values[d] / row.right.magnitude;
        dots += right * row.output.values[d] / row.right.magnitude;
        squares += right * right;
      }
    }
  }

  return dots / squares;
}

/// Rows that mix few tokens, as probes do, are much like each other.
bool has_distinctive_wrong_row(const Evidence& evidence) {
  constexpr int64_t least_tokens = 8;
  for (const auto& [token, rows] : evidence.rows()) {
    const TokenSpan visible = evidence.visible(token);
    const auto is_telling = [](const Evidence::Row& row) { return row.is_off && row.is_flat; };
    if (visible.end - visible.begin >= least_tokens && std::ranges::any_of(rows, is_telling))
      return true;
  }
  return false;
}

struct PlacedRow {
  int64_t sequence;
  ReferenceRow reference;
};

/// Those that the check's sample has, which are cheap by its own measure.
std::vector<PlacedRow> rows_to_confuse(const Call& call) {
  std::vector<PlacedRow> rows;
  for (const RowGroup& group : sampled_rows(call)) {
    for (ReferenceRow& row : reference_rows(call, group)) {
      if (std::isfinite(row.magnitude)) rows.push_back({group.sequence, std::move(row)});
    }
  }
  return rows;
}

}  // namespace

void guess_factor(Evidence& evidence) {
  if (evidence.call().problem.lse) {
    evidence.weigh({"constant-factor", "the log-sum-exp is in base 2, so 1.443 times too large"},
                   changed_rows(evidence, [](const Evidence::Row& /*row*/, ReferenceRow& guess) {
                     guess.log_sum_exp *= std::numbers::log2e;
                   }));
  }
  // Probes of one token are so alike that many mistakes scale them alike.
  if (evidence.row_count() < least_rows_for_factor || !evidence.has_flat_row()) return;
  const double factor = common_factor(evidence);
  evidence.weigh(
      {"constant-factor", fmt::format("the output is {:.4g} times what it should be", factor)},
      changed_rows(evidence,
                   [&](const Evidence::Row& /*row*/, ReferenceRow& guess) {
                     multiply(guess.values, static_cast<float>(factor));
                     guess.magnitude *= std::abs(factor);
                   }),
      1);
}

void guess_other_rows(Evidence& evidence) {
  if (!has_distinctive_wrong_row(evidence)) return;
  const std::vector<PlacedRow> others = rows_to_confuse(evidence.call());
  if (others.empty()) return;
  const auto nearest_to = [&](const Evidence::Row& row) -> const PlacedRow& {
    return *std::ranges::min_element(others, {}, [&](const PlacedRow& other) {
      return error_of_values(evidence.call().problem, row.output.values, other.reference).ratio();
    });
  };
  const PlacedRow& source = nearest_to(evidence.failing_row());
  evidence.weigh(
      {"other-row", fmt::format("the row holds what belongs at sequence {}, token {}, head {}",
                                source.sequence, source.reference.token, source.reference.head)},
      changed_rows(evidence,
                   [&](const Evidence::Row& row, ReferenceRow& guess) {
                     if (row.is_off) guess = nearest_to(row).reference;
                   }),
      1);
}

}  // namespace pa
