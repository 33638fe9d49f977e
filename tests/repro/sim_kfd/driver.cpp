#include "tests/repro/sim_kfd/driver.hpp"

#include <chrono>

namespace pa::sim_kfd {
namespace {

/// From 1.15, ROCr offers its virtual memory API.
constexpr kfd_ioctl_get_version_args interface_version{1, 16};

// Linux 6.1's header lacks these two requests.
constexpr unsigned export_dmabuf = 0x24;
constexpr unsigned runtime_enable = 0x25;
struct ExportArguments {
  uint64_t handle;
  uint32_t flags;
  int32_t descriptor;
};

template <class Arguments>
Arguments& as(void* argument) {
  return *static_cast<Arguments*>(argument);
}

void read_clocks(kfd_ioctl_get_clock_counters_args& clocks) {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  clocks.gpu_clock_counter = now.count();
  clocks.cpu_clock_counter = now.count();
  clocks.system_clock_counter = now.count();
  clocks.system_clock_freq = std::nano::den;
}

void list_apertures(kfd_ioctl_get_process_apertures_new_args& list) {
  constexpr uint64_t lds = 1ULL << 48;
  constexpr uint64_t scratch = 2ULL << 48;
  list.num_of_nodes = 1;
  *at<kfd_process_device_apertures>(list.kfd_process_device_apertures_ptr) = {
      .lds_base = lds,
      .lds_limit = lds + UINT32_MAX,
      .scratch_base = scratch,
      .scratch_limit = scratch + UINT32_MAX,
      .gpuvm_base = 16 * MiB,
      .gpuvm_limit = (1ULL << 47) - 1,
      .gpu_id = gpu_id};
}

}  // namespace

bool Driver::create_queue(kfd_ioctl_create_queue_args& queue) {
  if (queue.queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL) return false;
  queue.queue_id = processor_.add_queue(queue);
  queue.doorbell_offset = doorbells_ + queue.queue_id * sizeof(uint64_t);
  return true;
}

void Driver::create_event(kfd_ioctl_create_event_args& event) {
  event.event_id = events_.create(event.event_type);
  event.event_slot_index = event.event_id;
  event.event_trigger_data = event.event_id;
  event.event_page_offset = mailboxes_;
}

bool Driver::request(unsigned number, void* argument) {
  switch (number) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION):
      as<kfd_ioctl_get_version_args>(argument) = interface_version;
      return true;
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS):
      read_clocks(as<kfd_ioctl_get_clock_counters_args>(argument));
      return true;
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
      list_apertures(as<kfd_ioctl_get_process_apertures_new_args>(argument));
      return true;
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
      as<kfd_ioctl_set_xnack_mode_args>(argument).xnack_enabled = 0;
      return true;
    case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
      as<kfd_ioctl_get_available_memory_args>(argument).available = 64 * GiB;
      return true;

    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
      memory_.allocate(as<kfd_ioctl_alloc_memory_of_gpu_args>(argument));
      return true;
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
      memory_.free(as<kfd_ioctl_free_memory_of_gpu_args>(argument).handle);
      return true;
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU): {
      auto& mapping = as<kfd_ioctl_map_memory_to_gpu_args>(argument);
      memory_.map(mapping.handle);
      mapping.n_success = mapping.n_devices;
      return true;
    }
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): {
      auto& mapping = as<kfd_ioctl_unmap_memory_from_gpu_args>(argument);
      memory_.unmap(mapping.handle);
      mapping.n_success = mapping.n_devices;
      return true;
    }
    case export_dmabuf: {
      auto& exported = as<ExportArguments>(argument);
      exported.descriptor = memory_.export_buffer(exported.handle);
      return true;
    }

    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
      create_event(as<kfd_ioctl_create_event_args>(argument));
      return true;
    case _IOC_NR(AMDKFD_IOC_DESTROY_EVENT):
      events_.destroy(as<kfd_ioctl_destroy_event_args>(argument).event_id);
      return true;
    case _IOC_NR(AMDKFD_IOC_SET_EVENT):
      events_.signal(as<kfd_ioctl_set_event_args>(argument).event_id);
      return true;
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
      events_.wait(as<kfd_ioctl_wait_events_args>(argument));
      return true;

    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
      return create_queue(as<kfd_ioctl_create_queue_args>(argument));
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
      processor_.remove_queue(as<kfd_ioctl_destroy_queue_args>(argument).queue_id);
      return true;

    // Nothing here depends on these.
    case runtime_enable:
    case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
    case _IOC_NR(AMDKFD_IOC_GET_TILE_CONFIG):
    case _IOC_NR(AMDKFD_IOC_SET_MEMORY_POLICY):
    case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
    case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER):
    case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE):
      return true;
    default:
      return false;
  }
}

Driver& driver() {
  static auto* const instance = new Driver;  // The runtime's threads outlive static objects.
  return *instance;
}

}  // namespace pa::sim_kfd
