#pragma once

#include <algorithm>
#include <cstdint>

namespace pa::sim {

/// The addresses from the lowest that was added to the highest.
struct Hull {
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;

  void add(Hull other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  bool meets(Hull other) const { return begin < other.end && other.begin < end; }
  bool is_empty() const { return begin >= end; }
};

}  // namespace pa::sim
