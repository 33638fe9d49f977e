// A GPU's memory: plain allocations, and blocks with unmapped guards beside them.
//
// A guarded block is mapped in the middle of a wide reservation of addresses. Where a reservation
// takes as much host memory, only the block itself is reserved, inside a Fence, and only within a
// budget. Other blocks come from the runtime's allocator, which leaves one unmapped page after
// each. A large one can mostly be led into a Fence too, though not to an exact address.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "repro/device/fence.hpp"
#include "repro/device/gpu_driver.hpp"

namespace pa::gpu {

/// Each method is that of Device. Keeps a reference to the driver.
class Memory {
 public:
  explicit Memory(const Driver& driver);

  /// `both_sides` turns false with the first block that gets only a guard page.
  Guards guards();
  std::string guard_note() const;
  Block allocate(uint64_t size);
  Block isolate(const BlockRequest& request, uint64_t phase);
  void release(const Block& block);

 private:
  /// What a block has besides its own addresses.
  struct Surroundings {
    std::optional<Block> reservation;  ///< None for a block from the allocator.
    Handle memory = 0;
    std::unique_ptr<Fence> fence;
  };

  Guards find_guards();
  bool should_reserve(uint64_t size, uint64_t phase) const;
  /// Nothing when the runtime would not reserve the site of a fence.
  std::optional<Block> map_alone(uint64_t size, uint64_t phase);
  Block reserve(uint64_t size, uint64_t address);
  void free_reservation(Surroundings& around);
  Block allocate_guarded(const BlockRequest& request, uint64_t phase);
  void retire(Surroundings around);

  const Driver& driver_;
  AllocationProperties properties_;
  std::optional<Guards> guards_;
  std::string why_no_mapping_;              ///< Empty while blocks can be mapped.
  std::set<std::string> narrowly_guarded_;  ///< The names of those that did not fit the budget.
  uint64_t reserved_bytes_ = 0;
  std::map<uint64_t, Surroundings> surroundings_;  ///< By the block's address.
  std::deque<Surroundings> retired_;
};

}  // namespace pa::gpu
