// The driver's events, by which the GPU wakes the runtime's threads.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>

#include <linux/kfd_ioctl.h>

namespace pa::sim_kfd {

/// Any thread may call any method.
class Events {
 public:
  /// Returns its id.
  uint32_t create(uint32_t type);
  void destroy(uint32_t id);
  /// An unknown id is passed over.
  void signal(uint32_t id);
  /// Signals each event that waits for memory faults.
  void report(const kfd_hsa_memory_exception_data& fault);
  void wait(kfd_ioctl_wait_events_args& request);

 private:
  struct Event {
    uint32_t type = KFD_IOC_EVENT_SIGNAL;
    bool is_signalled = false;
    uint64_t age = 1;  ///< Grows with each signal.
  };

  bool is_ready(const kfd_event_data& awaited) const;

  std::mutex mutex_;
  std::condition_variable changed_;
  uint32_t next_id_ = 1;
  std::map<uint32_t, Event> events_;
  kfd_hsa_memory_exception_data fault_{};
};

}  // namespace pa::sim_kfd
