#include "repro/device/extent.hpp"

#include <algorithm>

#include "repro/case/spelling.hpp"

namespace pa {

void attribute(Failure& failure, std::span<const Extent> extents) {
  if (!failure.address) return;
  const uint64_t address = *failure.address;
  Fault& fault = *failure.fault;
  fault.address = fmt::format("{:#x}", address);
  const std::string access = name_or(fault.access, "access");

  const auto distance = [&](const Extent& extent) {
    if (address < extent.range.address) return extent.range.address - address;
    return address < extent.range.end() ? 0 : address - extent.range.end() + 1;
  };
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

}  // namespace pa
