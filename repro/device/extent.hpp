// Names the tensor that a device address belongs to, or has strayed from.
#pragma once

#include <span>
#include <string>

#include "repro/device/device.hpp"

namespace pa {

/// An AMD GPU maps memory, and reports a fault, by pages of this size.
constexpr uint64_t gpu_page = 4 * KiB;

struct Extent {
  std::string name;
  Block range;
};

/// Fills in the fault's buffer and distance from `failure.address`, and says so in its reason.
void attribute(Failure& failure, std::span<const Extent> extents);

/// For a fault that is known only by its page. Without wide guards tensors lie close together, and
/// an access may stray past one to fault beside another. So this names the nearest only if no other
/// is within `guard_span`, or if the page is near enough to be the first unmapped one beside it.
void attribute_page(Failure& failure, std::span<const Extent> extents);

/// Whether that page holds no tensor, and is either next to one or within the wide guard of one.
bool is_in_guard(uint64_t page, std::span<const Extent> extents);

}  // namespace pa
