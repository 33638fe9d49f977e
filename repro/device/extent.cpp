#include "repro/device/extent.hpp"

#include <algorithm>

#include "repro/case/spelling.hpp"

namespace pa {
namespace {

/// Allocators round a block up by less than this, and `--guard` leaves less beside a tensor.
constexpr uint64_t most_padding = 4 * MiB;

uint64_t distance_to(const Extent& extent, uint64_t address) {
  if (address < extent.range.address) return extent.range.address - address;
  return address < extent.range.end() ? 0 : address - extent.range.end() + 1;
}

int64_t count_within(uint64_t reach, uint64_t address, std::span<const Extent> extents) {
  return std::ranges::count_if(
      extents, [&](const Extent& extent) { return distance_to(extent, address) <= reach; });
}

}  // namespace

void attribute(Failure& failure, std::span<const Extent> extents) {
  if (!failure.address) return;
  const uint64_t address = *failure.address;
  Fault& fault = *failure.fault;
  fault.address = fmt::format("{:#x}", address);
  const std::string access = name_or(fault.access, "access");

  const auto distance = [&](const Extent& extent) { return distance_to(extent, address); };
  const auto nearest = std::ranges::min_element(extents, {}, distance);
  if (nearest == extents.end() || distance(*nearest) > guard_span) {
    failure.reason = fmt::format("{} at {}, far from every tensor", access, fault.address);
    return;
  }
  const auto offset = static_cast<int64_t>(address - nearest->range.address);
  const auto size = static_cast<int64_t>(nearest->range.size);
  fault.buffer = nearest->name;
  fault.buffer_bytes = size;
  fault.offset = offset;
  if (failure.mismatch) {
    failure.mismatch->buffer = fault.buffer;
    failure.mismatch->offset = offset;
  }
  if (offset < 0) {
    fault.before_start = -offset;
    failure.reason = fmt::format("{} before the start of {}", access, fault.buffer);
  } else if (offset >= size) {
    fault.past_end = offset - size;
    failure.reason = fmt::format("{} past the end of {}", access, fault.buffer);
  } else {
    failure.reason = fmt::format("{} at byte {} of {}{}", access, offset, fault.buffer,
                                 failure.verdict == Verdict::wrong ? ", which is an input" : "");
  }
}

void attribute_page(Failure& failure, std::span<const Extent> extents) {
  if (!failure.address) return;
  const uint64_t page = *failure.address;
  if (count_within(guard_span, page, extents) <= 1 || count_within(most_padding, page, extents) > 0)
    return attribute(failure, extents);
  failure.fault->address = fmt::format("{:#x}", page);
  failure.reason =
      fmt::format("access at {:#x}, which may have strayed from any of several tensors", page);
}

bool is_in_guard(uint64_t page, std::span<const Extent> extents) {
  const bool holds_tensor = std::ranges::any_of(extents, [&](const Extent& extent) {
    return extent.range.address < page + gpu_page && page < extent.range.end();
  });
  if (holds_tensor) return false;
  return count_within(gpu_page, page, extents) > 0 || count_within(guard_span, page, extents) == 1;
}

}  // namespace pa
