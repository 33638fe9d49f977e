#include "repro/diagnosis/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "repro/attention/query.hpp"
#include "repro/check/limits.hpp"

namespace pa {
namespace {

/// Enough for each kind of probe to be among a token's rows.
constexpr int64_t most_heads = 8;
/// More tokens are taken where there are few heads.
constexpr int64_t least_rows = 16;

// The limits alone would let any guess explain a row that only just fails. So, in squares of
// errors:
constexpr double most_left_in_off_rows = 1.0 / 9;
constexpr double most_left_after_fitting = 1.0 / 36;
constexpr double most_growth_in_other_rows = 2;
/// Below this, in squares of a limit, a row's error is only that of rounding.
constexpr double negligible_misfit = 1e-3;

/// Those that share its KV head come first.
std::vector<int64_t> heads_around(const Problem& problem, int64_t head) {
  std::vector<int64_t> heads(std::min(problem.num_q_heads, most_heads));
  const int64_t group_start = head - head % problem.gqa();
  const int64_t end =
      std::min(group_start + std::max(problem.gqa(), most_heads), problem.num_q_heads);
  std::iota(heads.begin(), heads.end(), std::min(head, end - std::ssize(heads)));
  return heads;
}

/// The first and the last show a mask's two ends.
std::vector<int64_t> tokens_around(const Sequence& sequence, int64_t token, int64_t heads) {
  std::vector<int64_t> tokens{0, sequence.qlen - 1};
  const int64_t count = std::min(std::max<int64_t>(least_rows / heads, 2), sequence.qlen);
  for (int64_t i = 0; i < count; ++i) tokens.push_back(std::min(token, sequence.qlen - count) + i);
  return tokens;
}

struct RowFit {
  RowError values;
  RowError log_sum;

  bool is_within(double share) const { return values.ratio() <= share && log_sum.ratio() <= share; }
  double misfit() const { return std::pow(values.ratio(), 2) + std::pow(log_sum.ratio(), 2); }
};

RowFit row_fit(const Problem& problem, const RowOutput& output, const ReferenceRow& reference) {
  return {error_of_values(problem, output.values, reference),
          problem.lse ? error_of_log_sum(problem, output.log_sum_exp, reference) : RowError()};
}

/// Of the rows that were off, or of the others.
struct Misfits {
  double before = 0;
  double after = 0;
};

/// Each row's weight is the exponential of its log-sum-exp.
ReferenceRow merge_row(const std::vector<TokenRows>& parts, size_t index, double sink) {
  double peak = sink;
  for (const TokenRows& part : parts) peak = std::max(peak, part[index].log_sum_exp);
  double sum = std::exp(sink - peak);
  for (const TokenRows& part : parts) sum += std::exp(part[index].log_sum_exp - peak);

  ReferenceRow row = parts.front()[index];
  row.log_sum_exp = peak + std::log(sum);
  std::ranges::fill(row.values, 0.0F);
  double squares = 0;
  for (const TokenRows& part : parts) {
    const ReferenceRow& own = part[index];
    const double weight = std::exp(own.log_sum_exp - row.log_sum_exp);
    for (size_t d = 0; d < row.values.size(); ++d)
      row.values[d] += static_cast<float>(weight * own.values[d]);
    squares += std::pow(weight * own.magnitude, 2);
  }
  row.magnitude = std::sqrt(squares);
  return row;
}

}  // namespace

Evidence::Evidence(const Call& call, const RowId& failing)
    : call_(call), failing_(failing), heads_(heads_around(call.problem, failing.head)) {
  for (const int64_t token : tokens_around(sequence(), failing.token, std::ssize(heads_))) {
    if (rows_.contains(token)) continue;
    for (ReferenceRow& right : rows_in(call, token)) {
      const RowId id{failing.sequence, token, right.head};
      const bool is_flat = call.problem.is_loaded || !probe_in(call, id);
      RowOutput output = read_output(call, id);
      const RowFit fit = row_fit(call.problem, output, right);
      if (id == failing)
        failing_log_sum_ = fit.log_sum.ratio() > 1 && fit.values.ratio() <= sequence_share;
      rows_[token].push_back({std::move(output), std::move(right), fit.misfit(),
                              !fit.is_within(sequence_share), is_flat});
    }
  }
}

bool Evidence::has_flat_row() const {
  return std::ranges::any_of(
      rows_, [](const auto& entry) { return std::ranges::any_of(entry.second, &Row::is_flat); });
}

TokenRows Evidence::rows_in(const Call& changed, int64_t token, std::optional<TokenSpan> keys,
                            const std::function<int64_t(int64_t)>& kv_head_for) const {
  std::map<int64_t, std::vector<int64_t>> by_kv_head;
  for (const int64_t head : heads_) by_kv_head[head / call_.problem.gqa()].push_back(head);
  TokenRows rows;
  for (const auto& [kv_head, heads] : by_kv_head) {
    const RowGroup group{failing_.sequence, kv_head_for(kv_head), {token}, heads};
    std::ranges::move(reference_rows(changed, group, keys), std::back_inserter(rows));
  }
  return rows;
}

const TokenRows& Evidence::part(int64_t token, TokenSpan keys) {
  TokenRows& rows = parts_[{token, keys.begin, keys.end}];
  if (rows.empty()) rows = rows_in(call_, token, keys);
  return rows;
}

TokenRows Evidence::merged(const std::vector<TokenRows>& parts) const {
  TokenRows rows;
  for (size_t i = 0; i < heads_.size() && !parts.empty(); ++i)
    rows.push_back(merge_row(parts, i, call_.sinks.empty() ? -HUGE_VAL : call_.sinks[heads_[i]]));
  return rows;
}

TokenRows Evidence::attending_to(int64_t token, const std::vector<TokenSpan>& spans) {
  std::vector<TokenRows> parts;
  for (const TokenSpan keys : spans) {
    if (keys.begin < keys.end) parts.push_back(part(token, keys));
  }
  return merged(parts);
}

std::optional<Evidence::Fit> Evidence::fit_of(const Prediction& predict, int64_t fitted) const {
  std::vector<int64_t> tokens{failing_.token};  // Nearly every guess falls at the first.
  for (const auto& [token, rows] : rows_) {
    if (token != failing_.token) tokens.push_back(token);
  }
  double residual = 0;
  Misfits off;
  Misfits others;
  std::vector<RowError> errors;
  for (const int64_t token : tokens) {
    TokenRows predicted = predict(token);
    if (predicted.empty()) return std::nullopt;
    for (size_t i = 0; i < predicted.size(); ++i) {
      const Row& row = rows_.at(token)[i];
      // The limits are the row's own. A guess that takes in a huge logit must not widen them.
      predicted[i].peak_logit = row.right.peak_logit;
      predicted[i].sensitivity = row.right.sensitivity;
      const RowFit fit = row_fit(call_.problem, row.output, predicted[i]);
      // Too many things make zeros for them to speak for any guess.
      if (!fit.is_within(1) || !(predicted[i].magnitude > 0)) return std::nullopt;
      Misfits& sums = row.is_off ? off : others;
      sums.before += std::max(row.misfit, negligible_misfit);
      sums.after += fit.misfit();
      errors.push_back(fit.values);
      if (&row == &failing_row())
        residual = failing_log_sum_ ? fit.log_sum.error : fit.values.error;
    }
  }
  const bool explains =
      error_of_sequence(call_.problem, errors).ratio() <= 1 &&
      off.after < (fitted > 0 ? most_left_after_fitting : most_left_in_off_rows) * off.before &&
      others.after <= most_growth_in_other_rows * others.before;
  // Each fitted number takes up one element's share of any error, so it is charged for two.
  const double share = static_cast<double>(fitted) / static_cast<double>(call_.problem.v_size());
  if (!explains) return std::nullopt;
  return Fit{(off.after + others.after) / (1 - 2 * share), residual};
}

bool Evidence::is_clearly_nearer(const Fit& one, const Fit& other) const {
  // By chance, a guess can take up a few elements' share of the error.
  const auto elements = static_cast<double>(row_count() * call_.problem.v_size());
  return one.misfit < other.misfit * (1 - std::clamp(16 / elements, 0.02, 0.5));
}

void Evidence::weigh(Cause cause, const Prediction& predict, int64_t fitted) {
  const std::optional<Fit> fit = fit_of(predict, fitted);
  // Guesses often make the same rows, and then the earlier, more modest one stays.
  if (!fit || (cause_ && !is_clearly_nearer(*fit, best_fit_))) return;
  cause_ = std::move(cause);
  cause_->residual = fit->residual;
  best_fit_ = *fit;
}

TokenRows without_values(TokenRows part) {
  for (ReferenceRow& row : part) {
    std::ranges::fill(row.values, 0.0F);
    row.magnitude = 0;
  }
  return part;
}

TokenRows as_zeros(TokenRows part, int64_t count) {
  for (ReferenceRow& row : part) row.log_sum_exp = std::log(count);
  return without_values(std::move(part));
}

int64_t slots_of(const Call& call, const Sequence& sequence) {
  return std::ssize(sequence.pages) * call.problem.block_size;
}

std::string tokens_text(TokenSpan tokens) {
  if (tokens.end - tokens.begin == 1) return fmt::format("token {}", tokens.begin);
  return fmt::format("tokens {} to {}", tokens.begin, tokens.end - 1);
}

std::string verb_for(TokenSpan tokens, const char* singular, const char* plural) {
  return tokens.end - tokens.begin == 1 ? singular : plural;
}

Cause cause_in(std::string kind, TokenSpan tokens, std::string text) {
  return {std::move(kind), std::move(text), {{tokens.begin, tokens.end - 1}}};
}

}  // namespace pa
