#include "repro/family/steps/partials.hpp"

#include <algorithm>
#include <cmath>

namespace pa {

float Partials::log_sum(int64_t row) const {
  return *reinterpret_cast<const float*>(log_sums_.at(row));
}

std::optional<double> Partials::total_log_sum(std::span<const int64_t> rows) const {
  double peak = -HUGE_VAL;
  for (const int64_t row : rows) {
    if (is_unwritten(Element::fp32, log_sums_.at(row))) return std::nullopt;
    peak = std::max<double>(peak, log_sum(row));
  }
  double sum = 0;
  for (const int64_t row : rows) sum += std::exp(log_sum(row) - peak);
  return peak + std::log(sum);
}

void Partials::merge_values(std::span<const int64_t> rows, const Tensor& output,
                            int64_t output_row) const {
  const std::optional<double> total = total_log_sum(rows);
  if (!total) return;
  const int64_t size = call_.problem.v_size();
  std::vector<float> merged(size);
  for (const int64_t row : rows) {
    const std::byte* piece = call_.tensors.at("split_out").at(row * size);
    if (is_unwritten(Element::fp32, piece)) return;
    const auto weight = static_cast<float>(std::exp(log_sum(row) - *total));
    const auto* values = reinterpret_cast<const float*>(piece);
    for (int64_t d = 0; d < size; ++d) merged[d] += weight * values[d];
  }
  encode(output.type(), merged, output.at(output_row * size));
}

void Partials::merge_log_sums(std::span<const int64_t> rows, const Tensor& output,
                              int64_t output_row) const {
  const std::optional<double> total = total_log_sum(rows);
  if (total) *reinterpret_cast<float*>(output.at(output_row)) = static_cast<float>(*total);
}

}  // namespace pa
