// Reference attention, on the stored and dequantised K and V.
//
// For a query at position p and a key at position t, the logit is q.k times the scale, then
// cap * tanh(logit / cap), then minus slope * (p - t). A sink is one more logit, with no value.
#pragma once

#include <optional>
#include <vector>

#include "repro/attention/call.hpp"

namespace pa {

/// Rows that share their K and V: some tokens of one sequence, with heads of one KV head.
struct RowGroup {
  int64_t sequence;
  int64_t kv_head;
  std::vector<int64_t> tokens;  ///< In rising order.
  std::vector<int64_t> heads;   ///< Empty for all of them.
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

/// By token, then by head. The sequence must have a context. With `keys`, each row attends to those
/// tokens alone, whatever its mask, and has no sink.
std::vector<ReferenceRow> reference_rows(const Call& call, const RowGroup& group,
                                         std::optional<TokenSpan> keys = std::nullopt);
ReferenceRow reference_row(const Call& call, const RowId& row);

}  // namespace pa
