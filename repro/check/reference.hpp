// Reference attention, on the stored and dequantised K and V.
//
// For a query at position p and a key at position t, the logit is q.k times the scale, then
// cap * tanh(logit / cap), then minus slope * (p - t). A sink is one more logit, with no value.
#pragma once

#include <vector>

#include "repro/attention/call.hpp"

namespace pa {

/// Rows that share their K and V: some tokens of one sequence, with every head of one KV head.
struct RowGroup {
  int64_t sequence;
  int64_t kv_head;
  std::vector<int64_t> tokens;  ///< In rising order.
};

struct ReferenceRow {
  int64_t token;
  int64_t head;
  std::vector<float> values;
  /// What rounding errors in this row scale with: the norm that it would have if its terms did not
  /// cancel each other.
  double magnitude = 0;
  /// The error that would come from adding 1 to each probability and to each element.
  double sensitivity;
  double peak_logit;   ///< The largest in magnitude, before ALiBi.
  double log_sum_exp;  ///< The natural logarithm of the softmax's denominator, sink included.
};

/// The sequence must have a context.
std::vector<ReferenceRow> reference_rows(const Call& call, const RowGroup& group);

}  // namespace pa
