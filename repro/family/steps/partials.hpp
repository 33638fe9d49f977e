// The outputs of the pieces of a sequence, in `split_out` and `split_log_sum`. Each is normalised
// by itself, so they combine with weights exp(log-sum-exp). Rows count heads, across the whole
// tensor.
#pragma once

#include "repro/attention/call.hpp"

namespace pa {

/// A row of the output that would come from a piece which nothing wrote is left unwritten too.
class Partials {
 public:
  explicit Partials(const Call& call) : call_(call), log_sums_(call.tensors.at("split_log_sum")) {}

  void merge_values(std::span<const int64_t> rows, const Tensor& output, int64_t output_row) const;
  void merge_log_sums(std::span<const int64_t> rows, const Tensor& output,
                      int64_t output_row) const;

 private:
  float log_sum(int64_t row) const;
  /// Of all the pieces together.
  std::optional<double> total_log_sum(std::span<const int64_t> rows) const;

  const Call& call_;
  const Tensor& log_sums_;
};

}  // namespace pa
