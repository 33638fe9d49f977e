#include "repro/diagnosis/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/bytes.hpp"

namespace pa {
namespace {

constexpr int64_t elements_for_each_weight = 4;
/// The directions are nearly at right angles, so the weights settle quickly.
constexpr int sweeps = 30;

double inner(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> difference(std::span<const float> a, std::span<const float> b) {
  std::vector<double> result(a.begin(), a.end());
  for (size_t d = 0; d < result.size(); ++d) result[d] -= b[d];
  return result;
}

/// The weights, none below 0, that leave the least of `rest`. They are taken out of it.
std::vector<double> take_out(const std::vector<std::vector<double>>& directions,
                             std::vector<double>& rest) {
  std::vector<double> weights(directions.size());
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (size_t i = 0; i < directions.size(); ++i) {
      const std::vector<double>& direction = directions[i];
      const double squares = inner(direction, direction);
      if (squares == 0) continue;
      const double step = std::max(inner(direction, rest) / squares, -weights[i]);
      weights[i] += step;
      for (size_t d = 0; d < rest.size(); ++d) rest[d] -= step * direction[d];
    }
  }
  return weights;
}

/// Weight that goes to a part is taken from the right row, so the sum stays 1.
ReferenceRow fitted_row(const Evidence::Row& row, const std::vector<ReferenceRow>& parts) {
  std::vector<std::vector<double>> directions;
  directions.reserve(parts.size());
  for (const ReferenceRow& part : parts)
    directions.push_back(difference(part.values, row.right.values));
  std::vector<double> rest = difference(row.output.values, row.right.values);
  const std::vector<double> weights = take_out(directions, rest);

  ReferenceRow fitted = row.right;
  for (size_t d = 0; d < rest.size(); ++d)
    fitted.values[d] = static_cast<float>(row.output.values[d] - rest[d]);
  const double kept = 1 - std::accumulate(weights.begin(), weights.end(), 0.0);
  double squares = std::pow(kept * row.right.magnitude, 2);
  for (size_t i = 0; i < parts.size(); ++i) squares += std::pow(weights[i] * parts[i].magnitude, 2);
  fitted.magnitude = std::sqrt(squares);
  fitted.log_sum_exp -= std::log(kept);
  return fitted;
}

/// Where there are too many tokens, neighbours share a weight.
int64_t tokens_for_each_weight(const Evidence& evidence, TokenSpan extra) {
  return ceil_div(std::max<int64_t>(extra.end - extra.begin, 1),
                  evidence.call().problem.v_size() / elements_for_each_weight);
}

}  // namespace

int64_t fitted_weights(const Evidence& evidence, TokenSpan extra) {
  return ceil_div(extra.end - extra.begin, tokens_for_each_weight(evidence, extra));
}

TokenRows fitted_with(Evidence& evidence, int64_t token, TokenSpan extra) {
  const int64_t step = tokens_for_each_weight(evidence, extra);
  TokenRows fitted;
  for (const Evidence::Row& row : evidence.rows().at(token)) {
    std::vector<ReferenceRow> parts;
    for (int64_t start = extra.begin; start < extra.end; start += step)
      parts.push_back(
          evidence.part(token, {start, std::min(start + step, extra.end)})[fitted.size()]);
    fitted.push_back(fitted_row(row, parts));
  }
  return fitted;
}

}  // namespace pa
