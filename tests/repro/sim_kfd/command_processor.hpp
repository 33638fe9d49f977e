// The GPU's command processor: one thread, which takes a packet from each queue in turn.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include <hsa/amd_hsa_queue.h>

#include "tests/repro/sim_kfd/events.hpp"
#include "tests/repro/sim_kfd/shaders.hpp"

namespace pa::sim_kfd {

constexpr uint32_t gpu_id = 4242;  ///< As in topology/nodes/1/gpu_id.

/// Its thread never ends, so it must never be destroyed.
class CommandProcessor {
 public:
  CommandProcessor(Memory& memory, Events& events);

  /// Returns its id.
  uint32_t add_queue(const kfd_ioctl_create_queue_args& queue);
  void remove_queue(uint32_t id);

 private:
  /// What the firmware and the trap handler write into a queue's inactive signal.
  enum class QueueError : int64_t {
    too_much_lds = 4,
    bad_packet = 32,
    too_many_registers = 128,
    illegal_instruction = 0x40000000,
    trap = 0x80000000,
  };
  /// Values of kfd_hsa_memory_exception_data::ErrorType.
  enum class FaultCause : uint32_t { no_page, sram_ecc, dram_ecc, hang };

  [[noreturn]] void serve();
  /// False when the queue has no packet that can run.
  bool step(const kfd_ioctl_create_queue_args& queue);
  void complete(hsa_signal_t signal);

  // Each of these halts the GPU if the kernel does not end well.
  void dispatch(const hsa_kernel_dispatch_packet_t& packet, const amd_queue_t& queue);
  void launch(const hsa_kernel_dispatch_packet_t& packet, const amd_queue_t& queue);
  void halt_on(const sim::Stop& stop, const amd_queue_t& queue);
  void halt_with(QueueError error, const amd_queue_t& queue);
  void halt_with(FaultCause cause, uint64_t address);

  Events& events_;
  Shaders shaders_;
  std::mutex mutex_;  ///< Of the two members below. It is held while a packet runs.
  std::map<uint32_t, kfd_ioctl_create_queue_args> queues_;
  uint32_t next_queue_ = 0;

  std::atomic<bool> is_halted_ = false;
  int64_t launches_ = 0;
  std::optional<uint64_t> fault_for_next_copy_;
};

}  // namespace pa::sim_kfd
