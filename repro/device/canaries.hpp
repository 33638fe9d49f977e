// The mapped bytes beside each buffer, which are given one value so that a write there shows.
#pragma once

#include <span>
#include <vector>

#include "repro/device/placement.hpp"

namespace pa {

struct PlacedBuffer {
  std::shared_ptr<Buffer> buffer;
  Site site;

  Block range() const { return {site.address, buffer->bytes().size()}; }
};

struct Canary {
  Block range;
  std::byte value;
  bool operator==(const Canary&) const = default;
};

std::vector<Canary> canaries_around(std::span<const PlacedBuffer> buffers);

}  // namespace pa
