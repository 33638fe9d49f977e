#include "repro/check/row_error.hpp"

#include <algorithm>
#include <cmath>

#include "repro/check/limits.hpp"

namespace pa {
namespace {

double own_limit(const Problem& problem, double reference) {
  return problem.atol.value_or(0) + problem.rtol.value_or(0) * std::abs(reference);
}

RowError worst_element(const Problem& problem, std::span<const float> values,
                       const ReferenceRow& reference) {
  RowError worst;
  for (size_t d = 0; d < values.size(); ++d) {
    const double error = std::abs(static_cast<double>(values[d]) - reference.values[d]);
    const double limit = own_limit(problem, reference.values[d]);
    if (d == 0 || error - limit > worst.error - worst.limit) worst = {error, limit};
  }
  return worst;
}

}  // namespace

bool has_own_limits(const Problem& problem) { return problem.atol || problem.rtol; }

RowOutput read_output(const Call& call, const RowId& row) {
  const auto read = [&](const char* name, std::span<float> values) {
    const Tensor& output = call.tensors.at(name);
    decode(output.type(), row_of(output, call.sequences[row.sequence], row.token, row.head),
           values);
  };
  RowOutput output{std::vector<float>(call.problem.v_size())};
  read("O", output.values);
  if (call.problem.lse) read("log_sum_exp", {&output.log_sum_exp, 1});
  return output;
}

RowError error_of_values(const Problem& problem, std::span<const float> values,
                         const ReferenceRow& reference) {
  if (has_own_limits(problem)) return worst_element(problem, values, reference);
  double squares = 0;
  for (size_t d = 0; d < values.size(); ++d) {
    const double difference = static_cast<double>(values[d]) - reference.values[d];
    squares += difference * difference;
  }
  const double unavoidable = std::max(underflow_step(problem) * reference.sensitivity,
                                      subnormal_loss(problem.out_type(), reference.values));
  const double excess = std::max(std::sqrt(squares) - unavoidable, 0.0);
  return {excess / std::max(reference.magnitude, 1e-30), row_limit(problem, reference.peak_logit)};
}

RowError error_of_log_sum(const Problem& problem, float value, const ReferenceRow& reference) {
  const double limit = has_own_limits(problem)
                           ? own_limit(problem, reference.log_sum_exp)
                           : log_sum_exp_limit(reference.log_sum_exp, reference.peak_logit);
  return {std::abs(value - reference.log_sum_exp), limit};
}

RowError error_of_sequence(const Problem& problem, std::span<const RowError> rows) {
  if (has_own_limits(problem) || std::ssize(rows) < rows_for_sequence_limit) return {};
  double errors = 0;
  double ratios = 0;
  for (const RowError& row : rows) {
    errors += row.error * row.error / static_cast<double>(rows.size());
    ratios += row.ratio() * row.ratio() / static_cast<double>(rows.size());
  }
  if (ratios == 0) return {};
  return {std::sqrt(errors), std::sqrt(errors) / (std::sqrt(ratios) / sequence_share)};
}

}  // namespace pa
