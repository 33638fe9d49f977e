// A library that plays Linux's amdkfd driver and one gfx942 under AMD's real HIP and ROCr, with sim
// as the shader cores. Preload it.
//
// The runtime finds the GPU in the files of topology/, which stand for those in sysfs, and sends
// its requests to /dev/kfd and through libdrm. system_calls.cpp catches all three. The GPU has no
// DMA engines, so the runtime copies with kernels, and no scratch memory.
//
//   SIM_KFD_EVENT=E@K         see script.hpp
//   SIM_KFD_HOST_MEMORY=FILE  each request for host memory adds a line: the bytes now held in all
#pragma once

#include "tests/repro/sim_kfd/command_processor.hpp"

namespace pa::sim_kfd {

class Driver {
 public:
  /// Answers the ioctl with that number. False when it is refused.
  bool request(unsigned number, void* argument);
  Memory& memory() { return memory_; }

 private:
  bool create_queue(kfd_ioctl_create_queue_args& queue);
  void create_event(kfd_ioctl_create_event_args& event);

  Memory memory_;
  Events events_;
  CommandProcessor processor_{memory_, events_};
  uint64_t doorbells_ = memory_.set_aside(2 * page);
  uint64_t mailboxes_ = memory_.set_aside(KFD_SIGNAL_EVENT_LIMIT * sizeof(uint64_t));
};

/// It starts at the first call, so a process that opens no GPU has none.
Driver& driver();

}  // namespace pa::sim_kfd
