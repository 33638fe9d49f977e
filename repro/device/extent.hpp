// Names the tensor that a device address belongs to, or has strayed from.
#pragma once

#include <span>
#include <string>

#include "repro/device/device.hpp"

namespace pa {

struct Extent {
  std::string name;
  Block range;
};

/// Fills in the fault's buffer and distance from `failure.address`, and says so in its reason.
void attribute(Failure& failure, std::span<const Extent> extents);

}  // namespace pa
