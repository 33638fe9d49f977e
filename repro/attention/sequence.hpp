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

  /// Where query token `token` stands among the KV tokens.
  int64_t position(int64_t token) const { return ctx - qlen + token; }

  TokenSpan visible(int64_t token, int64_t window) const {
    const int64_t at = position(token);
    const int64_t reach = window > 0 ? window : ctx;
    return {std::max<int64_t>(at - reach + 1, 0), causal ? at + 1 : std::min(at + reach, ctx)};
  }
};

}  // namespace pa
