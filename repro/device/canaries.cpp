#include "repro/device/canaries.hpp"

#include <algorithm>

namespace pa {
namespace {

constexpr uint64_t canary_bytes = 64 * KiB;

/// A small finite number in every float type, since a kernel may read it and discard it.
constexpr std::byte canary_value{0x3c};

std::byte value_beside(const PlacedBuffer& placed) {
  // Where room was left for it, reading past an index tensor must not turn into a wild address.
  const bool holds_indices =
      placed.buffer->type == Element::int32 || placed.buffer->type == Element::int64;
  return holds_indices && !placed.site.is_tight ? std::byte{0} : canary_value;
}

}  // namespace

std::vector<Canary> canaries_around(std::span<const PlacedBuffer> buffers) {
  std::vector<Block> ranges;
  ranges.reserve(buffers.size());
  for (const PlacedBuffer& placed : buffers) ranges.push_back(placed.range());

  std::vector<Canary> canaries;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Block& block = buffers[i].site.block;
    const uint64_t start = ranges[i].address;
    const uint64_t end = ranges[i].end();
    uint64_t low = start - std::min(canary_bytes, start - block.address);
    uint64_t high = end + std::min(canary_bytes, block.end() - end);
    for (const Block& other : ranges) {
      if (&other == &ranges[i]) continue;
      if (other.end() <= start) low = std::max(low, other.end());
      // Two neighbours share the gap between them, and the upper one lays its canary there.
      if (other.address >= end && other.address < high + canary_bytes &&
          other.address < block.end()) {
        high = other.address - std::min(canary_bytes, other.address - end);
      }
    }
    canaries.push_back({{low, start - low}, value_beside(buffers[i])});
    canaries.push_back({{end, high - end}, value_beside(buffers[i])});
  }
  std::erase_if(canaries, [](const Canary& canary) { return canary.range.size == 0; });
  return canaries;
}

}  // namespace pa
