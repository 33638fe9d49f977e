// The global address space: the regions that a kernel may touch, and nothing else.
#pragma once

#include <algorithm>
#include <vector>

#include "sim/core/lanes.hpp"
#include "sim/sim.hpp"

namespace pa::sim {

class Memory {
 public:
  /// Throws ToolError when the region overlaps another or wraps around.
  void add(const Region& region);

  /// The region that holds the byte at `address`, or null.
  const Region* find(u64 address) const {
    const auto above = std::ranges::upper_bound(regions_, address, {}, &Region::address);
    if (above == regions_.begin()) return nullptr;
    const Region& region = *(above - 1);
    return address - region.address < region.bytes.size() ? &region : nullptr;
  }

  size_t size() const { return regions_.size(); }

  /// From 0 to size(), for a region that find() gave.
  size_t index_of(const Region& region) const { return &region - regions_.data(); }

 private:
  std::vector<Region> regions_;  ///< By address; none is empty.
};

}  // namespace pa::sim
