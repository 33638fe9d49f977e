// The HIP calls that pa-repro uses, on top of the simulator. They are defined against HIP's own
// header, and refuse what ROCm/clr refuses (hip_vm.cpp, hip_module.cpp).
//
//   FAKE_HIP=rocm6       a fault prints ROCr's line and aborts from another thread (the default)
//   FAKE_HIP=rocm7       a fault makes this call and every later one return 700
//   FAKE_HIP=rocm6.1     as rocm6, and refuses code objects above version 5
//   FAKE_HIP=no-vmm      as rocm6, with no virtual memory API
//   FAKE_HIP=broken-vmm  as rocm6, with the API offered and hipMemMap failing
//   FAKE_HIP=no-hints    as rocm6, and a reservation never gets the address that was asked for
//   FAKE_HIP=no-gpu      no device
//
// FAKE_HIP_EVENT=E@K has launch K meet event E; see play_launch_event(). Launches count from 0 as
// they run, and those of `pa_service_` kernels do not count. These events differ:
//
//   overlap@K       from launch K on, one faults if two or more were pending at once
//   lose-upload@K   call K of hipMemcpyHtoD, from 0, copies nothing and reports success
//   hang-upload@K   it never returns
//   abort-upload@K  it aborts without a word
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hip/hip_runtime_api.h>

#include "repro/device/sim_module.hpp"
#include "support/mapping.hpp"

namespace pa::fake_hip {

constexpr uint64_t page = 4 * KiB;
constexpr uint64_t total_memory = 64 * GiB;

std::string environment(const char* name);

struct Memory {
  Mapping bytes;
  bool accessible;
};

struct Function {
  const SimModule* module;
  std::string symbol;

  bool is_service() const { return symbol.starts_with("pa_service_"); }
};

struct Launch {
  const Function* function;
  sim::Dispatch dispatch;  ///< Without its arguments.
  Bytes arguments;
};

using Graph = std::vector<Launch>;

struct Stream {
  std::optional<Graph> capture;
};

struct Event {
  std::string name;
  int at = -1;
};

/// That of FAKE_HIP_EVENT.
Event planned_event();

/// Built at the first call, which is also when the real runtime reads its environment.
struct Runtime {
  std::string mode = environment("FAKE_HIP");
  Event event = planned_event();
  bool serialised =
      environment("AMD_SERIALIZE_KERNEL") == "3" && environment("HIP_LAUNCH_BLOCKING") == "1";
  bool packs_allocations = environment("HSA_DISABLE_FRAGMENT_ALLOCATOR") != "1";

  uint64_t next_address = SimModule::first_free_address;
  std::map<uint64_t, uint64_t> reservations;
  uint64_t last_freed_reservation = 0;
  std::map<uint64_t, Memory> memory;
  std::list<SimModule> modules;
  std::list<Function> functions;
  std::list<Stream> streams;
  std::vector<Launch> pending;  ///< Of all streams, until the next hipDeviceSynchronize.
  int launches = 0;
  int uploads = 0;
  hipError_t sticky = hipSuccess;

  uint64_t take_addresses(uint64_t size);
  /// Null unless all of the range lies in one accessible allocation.
  std::byte* find(uint64_t address, uint64_t size);
};

Runtime& runtime();

/// `overlaps`: it was pending together with another.
hipError_t run(const Launch& launch, bool overlaps);

}  // namespace pa::fake_hip
