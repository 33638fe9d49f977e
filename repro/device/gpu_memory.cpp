#include "repro/device/gpu_memory.hpp"

#include "support/log.hpp"

namespace pa::gpu {
namespace {

constexpr uint64_t guard_page = 4 * KiB;

}  // namespace

Memory::Memory(const Driver& driver) : driver_(driver) { properties_.location.id = driver.device; }

Guards Memory::guards() {
  if (!guards_) guards_ = find_guards();
  return *guards_;
}

std::string Memory::guard_note() const {
  if (!guards_ || guards_->both_sides) return "";
  return "this runtime has no virtual memory API, so each guard is one page after an allocation";
}

Block Memory::allocate(uint64_t size) {
  Block block{0, size};
  driver_.call(driver_.mem_alloc, &block.address, std::max<uint64_t>(size, 1));
  return block;
}

Block Memory::isolate(uint64_t size, uint64_t phase) {
  return guards().both_sides ? map_alone(size, phase) : allocate(size);
}

void Memory::release(const Block& block) {
  const auto found = reservations_.find(block.address);
  if (found == reservations_.end()) return driver_.call(driver_.mem_free, block.address);
  driver_.call(driver_.mem_unmap, block.address, block.size);
  driver_.call(driver_.mem_release, found->second.memory);
  driver_.call(driver_.address_free, found->second.range.address, found->second.range.size);
  reservations_.erase(found);
}

/// One mapping in a reservation of its own, which is all that some ROCm releases handle.
Block Memory::map_alone(uint64_t size, uint64_t phase) {
  Reservation reservation{{0, size + 3 * guard_span}};
  driver_.call(driver_.address_reserve, &reservation.range.address, reservation.range.size, 0, 0,
               0);
  const Block block{address_in_phase(reservation.range.address + guard_span, phase), size};
  driver_.call(driver_.mem_create, &reservation.memory, size, &properties_, 0);
  driver_.call(driver_.mem_map, block.address, size, 0, reservation.memory, 0);
  const AccessDescription access{properties_.location};
  driver_.call(driver_.set_access, block.address, size, &access, 1);
  reservations_[block.address] = reservation;
  return block;
}

Guards Memory::find_guards() {
  try {
    if (!driver_.has_virtual_memory) throw ToolError("the runtime has no virtual memory API");
    size_t granularity = 0;
    driver_.call(driver_.get_granularity, &granularity, &properties_, 0);
    if (granularity == 0) throw ToolError("{} gave 0", driver_.get_granularity.name);
    // Where there is a fallback, see that the API works before relying on it.
    if (driver_.has_guard_pages) release(map_alone(granularity, 0));
    return {granularity, true};
  } catch (const ToolError& error) {
    if (!driver_.has_guard_pages)
      throw ToolError("cannot guard tensors: {}; try --placement plain", error.what());
    log::debug("falling back to guard pages: {}", error.what());
    return {guard_page, false};
  }
}

}  // namespace pa::gpu
