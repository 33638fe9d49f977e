// The context lengths at which a fault shows, from a sample of them.
#pragma once

#include <map>

#include "sweep/audit/examiner.hpp"

namespace pa::sweep::audit {

/// By context length, whether it has the fault.
using LengthSample = std::map<int64_t, Answer>;

struct LengthRange {
  /// Both ends fail, and so does each length between them that was tried.
  struct Window {
    int64_t first = 0;
    int64_t last = 0;
    bool contains(int64_t length) const { return first <= length && length <= last; }
  };

  static constexpr int64_t endless = INT64_MAX;

  /// Rising. One that reaches the shortest length tried starts at 0, and one that reaches the
  /// longest is endless.
  std::vector<Window> windows{{0, endless}};
  int64_t period = 0;  ///< The first window comes again after this many tokens, unless it is 0.

  bool is_any() const { return windows[0].first == 0 && windows[0].last == endless; }
  bool contains(int64_t length) const;
  /// True when the first windows share a length, and both or neither are endless.
  bool is_like(const LengthRange& other) const;
  /// Takes in what the same fault does at another query length.
  void widen(const LengthRange& other);
  /// "at ctx 241..255", "from ctx 257". Empty for any length.
  std::string text() const;
};

/// The windows that belong with `witness`, which fails. A window elsewhere is taken for another
/// fault, unless it repeats this one or there are many. `page` is tried as a period, beside the
/// powers of two.
LengthRange range_around(int64_t witness, const LengthSample& sample, int64_t page);

}  // namespace pa::sweep::audit
