// HIP's module API and CUDA's driver API mirror each other call for call, down to the structs and
// the error codes. This is the part of both that pa-repro uses, under neutral names.
#pragma once

#include <functional>
#include <string>

#include "repro/device/device.hpp"
#include "repro/device/runtime_call.hpp"

namespace pa::gpu {

using Status = int;
using Address = uint64_t;
using Handle = uint64_t;

namespace status {
constexpr Status success = 0;
constexpr Status out_of_memory = 2;
constexpr Status illegal_address = 700;
constexpr Status launch_timeout = 702;
constexpr Status assertion = 710;
constexpr Status launch_failure = 719;
// CUDA alone has the codes between.
constexpr Status stack_error = 714;
constexpr Status illegal_instruction = 715;
constexpr Status misaligned_address = 716;
constexpr Status invalid_address_space = 717;
constexpr Status invalid_pc = 718;
}  // namespace status

/// The name of Driver::wait_for_copies() as a RuntimeCall.
constexpr std::string_view waiting_for_copies = "the wait for copies";

struct Location {
  int type = 1;  // A device.
  int id = 0;
};

/// CUmemAllocationProp, and hipMemAllocationProp from HIP 5.3 on. HIP 5.2's header, which Debian 12
/// ships, has the members in an order that no runtime with this API uses.
struct AllocationProperties {
  int type = 1;  // Pinned.
  int shareable_handle_type = 0;
  Location location;
  void* win32_metadata = nullptr;
  uint64_t flags = 0;
};

struct AccessDescription {
  Location location;
  int flags = 3;  // Read and write.
};

/// A function of the runtime, with its name for messages.
template <class... Parameters>
struct Function {
  std::string name;
  Status (*function)(Parameters...) = nullptr;

  Status operator()(Parameters... arguments) const {
    const RuntimeCall mark(name, RuntimeCall::Pace::quick);
    return function(arguments...);
  }
};

/// The one checker of runtime calls. Throws ToolError, naming the call.
void check(const std::function<std::string(Status)>& error_name, std::string_view call,
           Status result);

struct Driver {
  DeviceInfo info;
  int device = 0;
  /// Makes the device current on this thread.
  std::function<void()> activate;
  std::function<std::string(Status)> error_name;
  /// Lets a kernel have this much dynamic shared memory, where a runtime wants to be asked.
  std::function<void(Handle function, uint32_t bytes)> allow_shared;
  /// What may explain that a binary did not load, or "". It may be left empty.
  std::function<std::string(const Binary&)> why_refused;
  /// Whether a thread of the runtime may report a fault after the calls have returned.
  bool reports_faults_late = false;
  void* end_of_extra = nullptr;  ///< The tag that ends a launch's `extra` list.

  Function<Handle*, const void*> module_load_data;
  Function<Handle*, Handle, const char*> module_get_function;
  Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
           void**, void**>
      launch_kernel;
  Function<> synchronize;

  Function<Address*, size_t> mem_alloc;
  Function<Address> mem_free;
  Function<void**, size_t, unsigned> host_alloc;
  Function<Address, const void*, size_t> copy_to_device;
  Function<void*, Address, size_t> copy_to_host;
  Function<Address, unsigned char, size_t> set_bytes;

  bool has_virtual_memory = false;  ///< The calls below are bound only when this is true.
  std::string why_no_virtual_memory = "the runtime has no virtual memory API";
  /// Whether a reservation of addresses takes as much host memory.
  bool reserving_takes_memory = false;
  /// How many more blocks must be released before the addresses of one are used again.
  size_t releases_before_reuse = 0;
  /// Whether each plain allocation is followed by an unmapped page.
  bool has_guard_pages = false;
  Function<size_t*, const AllocationProperties*, int> get_granularity;
  Function<Address*, size_t, size_t, Address, unsigned long long> address_reserve;
  Function<Address, size_t> address_free;
  Function<Handle*, size_t, const AllocationProperties*, unsigned long long> mem_create;
  Function<Handle> mem_release;
  Function<Address, size_t, size_t, Handle, unsigned long long> mem_map;
  Function<Address, size_t> mem_unmap;
  Function<Address, size_t, const AccessDescription*, size_t> set_access;

  // These are bound only for calls that overlap.
  Function<Handle*, unsigned> stream_create;
  Function<Handle, int> begin_capture;
  Function<Handle, Handle*> end_capture;
  Function<Handle*, Handle, unsigned long long> graph_instantiate;
  Function<Handle, Handle> graph_launch;
  Function<Handle> graph_destroy;
  Function<Handle> graph_exec_destroy;

  template <class... Parameters>
  void call(const Function<Parameters...>& entry,
            std::type_identity_t<Parameters>... arguments) const {
    check(error_name, entry.name, entry(arguments...));
  }

  /// Comes before a launch, so that what goes wrong in a copy is not blamed on the kernel.
  void wait_for_copies() const {
    const RuntimeCall mark(waiting_for_copies, RuntimeCall::Pace::quick);
    check(error_name, synchronize.name, synchronize.function());
  }
};

std::unique_ptr<Device> make_device(Driver driver);

}  // namespace pa::gpu
