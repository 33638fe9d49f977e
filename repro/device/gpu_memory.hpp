// A GPU's memory: plain allocations, and blocks with unmapped guards beside them.
#pragma once

#include <map>

#include "repro/device/gpu_driver.hpp"

namespace pa::gpu {

/// Each method is that of Device. Keeps a reference to the driver.
class Memory {
 public:
  explicit Memory(const Driver& driver);

  Guards guards();
  std::string guard_note() const;
  Block allocate(uint64_t size);
  Block isolate(uint64_t size, uint64_t phase);
  void release(const Block& block);

 private:
  struct Reservation {
    Block range;
    Handle memory = 0;
  };

  Block map_alone(uint64_t size, uint64_t phase);
  Guards find_guards();

  const Driver& driver_;
  AllocationProperties properties_;
  std::optional<Guards> guards_;
  std::map<uint64_t, Reservation> reservations_;
};

}  // namespace pa::gpu
