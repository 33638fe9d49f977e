#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace pa {

/// The tokens from `begin` up to, but not including, `end`.
struct TokenSpan {
  int64_t begin;
  int64_t end;
};

struct Sequence {
  int64_t qlen = 0;
  int64_t ctx = 0;
  int64_t first_token = 0;  ///< Its first row of Q and of the output.
  bool causal = true;
  std::vector<int64_t> pages;
  /// With context parallelism, KV token i stands at i * ranks + rank in the whole sequence.
  int64_t ranks = 1;
  int64_t rank = 0;
  bool is_computed = true;  ///< False when the kernel must leave its rows to another.

  bool is_judged() const { return is_computed && ctx > 0 && qlen > 0; }

  /// Where query token `token` stands in the whole sequence.
  int64_t position(int64_t token) const { return ctx * ranks - qlen + token; }

  /// A window is only for a sequence that has one rank.
  TokenSpan visible(int64_t token, int64_t window) const {
    const int64_t at = position(token);
    const int64_t causal_end = (at - rank) / ranks + 1;
    if (window == 0) return {0, causal ? causal_end : ctx};
    return {std::max<int64_t>(at - window + 1, 0),
            causal ? causal_end : std::min(at + window, ctx)};
  }
};

}  // namespace pa
