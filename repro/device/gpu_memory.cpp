#include "repro/device/gpu_memory.hpp"

#include "repro/device/extent.hpp"
#include "support/text.hpp"

namespace pa::gpu {
namespace {

// Where reservations take host memory. The runtime needs about half a GiB for itself.
constexpr uint64_t usual_budget = 448 * MiB;
constexpr uint64_t budget_for_straddling = 960 * MiB;
/// The allocator can be led to put a larger block into a fence, since few other gaps would hold it.
constexpr uint64_t largest_small_block = 64 * MiB;

}  // namespace

Memory::Memory(const Driver& driver) : driver_(driver) { properties_.location.id = driver.device; }

Guards Memory::guards() {
  if (!guards_) guards_ = find_guards();
  return *guards_;
}

Guards Memory::find_guards() {
  try {
    if (!driver_.has_virtual_memory) throw ToolError("{}", driver_.why_no_virtual_memory);
    size_t granularity = 0;
    driver_.call(driver_.get_granularity, &granularity, &properties_, 0);
    if (granularity == 0) throw ToolError("{} gave 0", driver_.get_granularity.name);
    // Where there is a fallback, see that the API works before relying on it.
    if (driver_.has_guard_pages) {
      const std::optional<Block> trial = map_alone(granularity, 0);
      if (!trial) throw ToolError("{} ignores the address asked for", driver_.address_reserve.name);
      release(*trial);
    }
    return {granularity, true};
  } catch (const ToolError& error) {
    if (!driver_.has_guard_pages)
      throw ToolError("cannot guard tensors: {}; try --placement plain", error.what());
    why_no_mapping_ = error.what();
    return {gpu_page, false};
  }
}

std::string Memory::guard_note() const {
  if (!guards_) return "";
  if (!why_no_mapping_.empty())
    return "each guard is one page after its tensor, since " + why_no_mapping_;
  if (!narrowly_guarded_.empty()) {
    return fmt::format(
        "guards are 4 GiB wide, but only one page after {}, since before ROCm 7 reserved addresses "
        "take host memory",
        prose_list({narrowly_guarded_.begin(), narrowly_guarded_.end()}));
  }
  if (!driver_.reserving_takes_memory) return "";
  return "guards are 4 GiB wide; before ROCm 7, pa-repro holds their addresses itself";
}

Block Memory::allocate(uint64_t size) {
  Block block{0, size};
  driver_.call(driver_.mem_alloc, &block.address, std::max<uint64_t>(size, 1));
  return block;
}

Block Memory::isolate(const BlockRequest& request, uint64_t phase) {
  guards();
  if (!why_no_mapping_.empty()) return allocate(request.size);
  if (should_reserve(request.size, phase)) {
    if (const std::optional<Block> block = map_alone(request.size, phase)) return *block;
  }
  return allocate_guarded(request, phase);
}

bool Memory::should_reserve(uint64_t size, uint64_t phase) const {
  if (!driver_.reserving_takes_memory) return true;
  // Only a reservation puts a 4 GiB line at the byte that was asked for.
  if (phase + size > guard_span) return reserved_bytes_ + size <= budget_for_straddling;
  if (size > largest_small_block && driver_.has_guard_pages) return false;
  return reserved_bytes_ + size <= usual_budget;
}

/// One mapping in a reservation of its own, which is all that some ROCm releases handle.
std::optional<Block> Memory::map_alone(uint64_t size, uint64_t phase) {
  Surroundings around;
  Block block;
  if (driver_.reserving_takes_memory) {
    around.fence = std::make_unique<Fence>(size, phase);
    around.fence->open(0);
    block = around.fence->site();
    around.reservation = reserve(size, block.address);
    if (around.reservation->address != block.address) {
      free_reservation(around);
      return std::nullopt;
    }
  } else {
    around.reservation = reserve(size + 3 * guard_span, 0);
    block = {address_in_phase(around.reservation->address + guard_span, phase), size};
  }
  driver_.call(driver_.mem_create, &around.memory, size, &properties_, 0);
  driver_.call(driver_.mem_map, block.address, size, 0, around.memory, 0);
  const AccessDescription access{properties_.location};
  driver_.call(driver_.set_access, block.address, size, &access, 1);
  surroundings_[block.address] = std::move(around);
  return block;
}

/// `address` is a wish, or 0.
Block Memory::reserve(uint64_t size, uint64_t address) {
  Block range{0, size};
  driver_.call(driver_.address_reserve, &range.address, size, 0, address, 0);
  reserved_bytes_ += size;
  return range;
}

void Memory::free_reservation(Surroundings& around) {
  if (!around.reservation) return;
  driver_.call(driver_.address_free, around.reservation->address, around.reservation->size);
  reserved_bytes_ -= around.reservation->size;
  around.reservation.reset();
}

Block Memory::allocate_guarded(const BlockRequest& request, uint64_t phase) {
  if (!driver_.has_guard_pages) {
    throw ToolError(
        "cannot guard {} ({}): before ROCm 7 it needs the runtime's guard pages; unset "
        "HSA_DISABLE_FRAGMENT_ALLOCATOR and HSA_SVM_GUARD_PAGES",
        request.name, human_bytes(request.size));
  }
  std::unique_ptr<Fence> fence;
  if (request.size > largest_small_block) {
    fence = std::make_unique<Fence>(request.size, phase);
    fence->open(Fence::leeway);
  }
  const Block block = allocate(request.size);
  if (fence && fence->close_around(block)) {
    surroundings_[block.address] = {.fence = std::move(fence)};
  } else {
    narrowly_guarded_.insert(request.name);
    guards_->both_sides = false;
  }
  return block;
}

void Memory::release(const Block& block) {
  auto entry = surroundings_.extract(block.address);
  if (entry && entry.mapped().reservation) {
    driver_.call(driver_.mem_unmap, block.address, block.size);
    driver_.call(driver_.mem_release, entry.mapped().memory);
  } else {
    driver_.call(driver_.mem_free, block.address);
  }
  if (entry) retire(std::move(entry.mapped()));
}

/// Keeps the addresses of a released block out of use for a while.
void Memory::retire(Surroundings around) {
  if (around.fence) {
    free_reservation(around);
    around.fence->close();
  }
  retired_.push_back(std::move(around));
  if (retired_.size() <= driver_.releases_before_reuse) return;
  free_reservation(retired_.front());
  retired_.pop_front();
}

}  // namespace pa::gpu
