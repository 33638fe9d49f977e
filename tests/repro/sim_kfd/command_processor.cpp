#include "tests/repro/sim_kfd/command_processor.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <thread>

#include <hsa/amd_hsa_signal.h>

#include "tests/repro/sim_kfd/script.hpp"

namespace pa::sim_kfd {
namespace {

using namespace std::chrono_literals;
using Packet = hsa_kernel_dispatch_packet_t;

int64_t value_of(hsa_signal_t signal) {
  return signal.handle == 0 ? 0 : at<amd_signal_t>(signal.handle)->value;
}

bool is_held_back(const hsa_barrier_and_packet_t& barrier) {
  return std::ranges::any_of(barrier.dep_signal,
                             [](hsa_signal_t signal) { return value_of(signal) != 0; });
}

}  // namespace

CommandProcessor::CommandProcessor(Memory& memory, Events& events)
    : events_(events), shaders_(memory) {
  std::thread([this] { serve(); }).detach();
}

uint32_t CommandProcessor::add_queue(const kfd_ioctl_create_queue_args& queue) {
  const std::scoped_lock lock(mutex_);
  queues_[next_queue_] = queue;
  return next_queue_++;
}

void CommandProcessor::remove_queue(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  queues_.erase(id);
}

/// It polls, since a doorbell is only a store to memory.
void CommandProcessor::serve() {
  for (;;) {
    bool is_idle = true;
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& [id, queue] : queues_) {
        if (!is_halted_ && step(queue)) is_idle = false;
      }
    }
    if (is_idle) std::this_thread::sleep_for(100us);
  }
}

bool CommandProcessor::step(const kfd_ioctl_create_queue_args& queue) {
  const std::atomic_ref read(*at<uint64_t>(queue.read_pointer_address));
  if (read >= std::atomic_ref(*at<uint64_t>(queue.write_pointer_address))) return false;
  Packet& slot = *at<Packet>(queue.ring_base_address + read * sizeof(Packet) % queue.ring_size);
  const std::atomic_ref header(slot.header);
  const int type = header & 0xff;
  if (type == HSA_PACKET_TYPE_INVALID) return false;

  const Packet packet = slot;
  // Of the other packets, those that HIP sends here only flush caches.
  if (type == HSA_PACKET_TYPE_BARRIER_AND) {
    if (is_held_back(std::bit_cast<hsa_barrier_and_packet_t>(packet))) return false;
  } else if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
    dispatch(packet, *at<amd_queue_t>(queue.read_pointer_address -
                                      offsetof(amd_queue_t, read_dispatch_id)));
    if (is_halted_) return false;
  }
  header = HSA_PACKET_TYPE_INVALID;
  ++read;
  complete(packet.completion_signal);
  return true;
}

void CommandProcessor::complete(hsa_signal_t signal) {
  if (signal.handle == 0) return;
  amd_signal_t& done = *at<amd_signal_t>(signal.handle);
  // The runtime may free the signal as soon as it sees the new value.
  const uint32_t event = done.event_mailbox_ptr != 0 ? done.event_id : 0;
  __atomic_fetch_sub(&done.value, 1, __ATOMIC_SEQ_CST);
  events_.signal(event);
}

void CommandProcessor::dispatch(const Packet& packet, const amd_queue_t& queue) {
  if (shaders_.is_of_the_case(packet)) return launch(packet, queue);
  if (fault_for_next_copy_) return halt_with(FaultCause::no_page, *fault_for_next_copy_);
  if (mishap_at(launches_) == Mishap::copy_faults)
    return halt_with(FaultCause::no_page, reinterpret_cast<uint64_t>(packet.kernarg_address));
  if (const auto stop = shaders_.run(packet)) halt_on(*stop, queue);
}

void CommandProcessor::launch(const Packet& packet, const amd_queue_t& queue) {
  const Mishap mishap = mishap_at(launches_++);
  switch (mishap) {
    case Mishap::sram_ecc:
      return halt_with(FaultCause::sram_ecc, 0);
    case Mishap::dram_ecc:
      return halt_with(FaultCause::dram_ecc, 0);
    case Mishap::hang_recovery:
      return halt_with(FaultCause::hang, 0);
    case Mishap::trap:
      return halt_with(QueueError::trap, queue);
    case Mishap::illegal_instruction:
      return halt_with(QueueError::illegal_instruction, queue);
    case Mishap::too_much_lds:
      return halt_with(QueueError::too_much_lds, queue);
    case Mishap::too_many_registers:
      return halt_with(QueueError::too_many_registers, queue);
    case Mishap::bad_packet:
      return halt_with(QueueError::bad_packet, queue);
    case Mishap::hang:
      is_halted_ = true;
      return;
    default:
      break;
  }
  const std::optional<sim::Stop> stop = shaders_.run(packet);
  if (!stop) return;
  if (mishap == Mishap::fault_during_copy) {
    fault_for_next_copy_ = stop->address;
  } else if (mishap == Mishap::fault_after_end) {
    std::thread([this, address = stop->address] {
      std::this_thread::sleep_for(5ms);
      halt_with(FaultCause::no_page, address);
    }).detach();
  } else {
    halt_on(*stop, queue);
  }
}

void CommandProcessor::halt_on(const sim::Stop& stop, const amd_queue_t& queue) {
  using Kind = sim::Stop::Kind;
  if (stop.kind == Kind::memory_fault) return halt_with(FaultCause::no_page, stop.address);
  if (stop.kind == Kind::trap) return halt_with(QueueError::trap, queue);
  if (stop.kind == Kind::illegal_instruction)
    return halt_with(QueueError::illegal_instruction, queue);
  give_up(fmt::format("{}: {}", stop.instruction, stop.detail));
}

void CommandProcessor::halt_with(QueueError error, const amd_queue_t& queue) {
  is_halted_ = true;
  amd_signal_t& inactive = *at<amd_signal_t>(queue.queue_inactive_signal.handle);
  inactive.value = static_cast<int64_t>(error);
  events_.signal(inactive.event_id);
}

void CommandProcessor::halt_with(FaultCause cause, uint64_t address) {
  is_halted_ = true;
  events_.report({.failure = {.NotPresent = cause == FaultCause::no_page ? 1U : 0U},
                  .va = address / page * page,
                  .gpu_id = gpu_id,
                  .ErrorType = static_cast<uint32_t>(cause)});
}

}  // namespace pa::sim_kfd
