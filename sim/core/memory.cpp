#include "sim/core/memory.hpp"

namespace pa::sim {

void Memory::add(const Region& region) {
  if (region.bytes.empty()) return;
  const u64 last = region.address + (region.bytes.size() - 1);
  if (last < region.address) throw ToolError("{} wraps around the address space", region.name);

  const auto above = std::ranges::upper_bound(regions_, region.address, {}, &Region::address);
  const Region* other = find(region.address);
  if (above != regions_.end() && above->address <= last) other = &*above;
  if (other != nullptr) throw ToolError("{} overlaps {} in memory", region.name, other->name);
  regions_.insert(above, region);
}

}  // namespace pa::sim
