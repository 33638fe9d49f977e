#include "tests/repro/sim_kfd/events.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <span>

#include "tests/repro/sim_kfd/memory.hpp"

namespace pa::sim_kfd {
namespace {

/// From interface 1.14, which Linux 6.1's header predates, the data of a signal start with the age
/// at which the caller last saw it, or with 0.
uint64_t age_seen(const kfd_event_data& awaited) {
  return read_at<uint64_t>(std::as_bytes(std::span(&awaited, 1)), 0);
}

}  // namespace

uint32_t Events::create(uint32_t type) {
  const std::scoped_lock lock(mutex_);
  events_[next_id_] = {.type = type};
  return next_id_++;
}

void Events::destroy(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  events_.erase(id);
}

void Events::signal(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  const auto found = events_.find(id);
  if (found == events_.end()) return;
  found->second.is_signalled = true;
  ++found->second.age;
  changed_.notify_all();
}

void Events::report(const kfd_hsa_memory_exception_data& fault) {
  const std::scoped_lock lock(mutex_);
  fault_ = fault;
  for (auto& [id, event] : events_) {
    if (event.type == KFD_IOC_EVENT_MEMORY) event.is_signalled = true;
  }
  changed_.notify_all();
}

bool Events::is_ready(const kfd_event_data& awaited) const {
  const auto found = events_.find(awaited.event_id);
  if (found == events_.end()) return false;
  const Event& event = found->second;
  if (event.type != KFD_IOC_EVENT_SIGNAL || age_seen(awaited) == 0) return event.is_signalled;
  return age_seen(awaited) != event.age;
}

void Events::wait(kfd_ioctl_wait_events_args& request) {
  const std::span list(at<kfd_event_data>(request.events_ptr), request.num_events);
  const auto ready = [this](const kfd_event_data& awaited) { return is_ready(awaited); };
  std::unique_lock lock(mutex_);
  const bool is_woken = changed_.wait_for(lock, std::chrono::milliseconds(request.timeout), [&] {
    return request.wait_for_all != 0 ? std::ranges::all_of(list, ready)
                                     : std::ranges::any_of(list, ready);
  });
  request.wait_result = is_woken ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
  for (kfd_event_data& awaited : list) {
    if (!is_woken || !is_ready(awaited)) continue;
    Event& event = events_.at(awaited.event_id);
    if (event.type == KFD_IOC_EVENT_MEMORY) {
      awaited.memory_exception_data = fault_;
    } else {
      std::memcpy(&awaited, &event.age, sizeof event.age);
      event.is_signalled = false;
    }
  }
}

}  // namespace pa::sim_kfd
