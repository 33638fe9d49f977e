// The HIP calls that pa-repro uses, on top of the simulator. It defines them against HIP's own
// header, and refuses what ROCm/clr refuses (hip_vm.cpp, hip_module.cpp).
//
//   FAKE_HIP=rocm6       a fault prints ROCr's line and aborts from another thread (the default)
//   FAKE_HIP=rocm7       a fault makes this call and every later one return 700
//   FAKE_HIP=no-vmm      as rocm6, with no virtual memory API
//   FAKE_HIP=broken-vmm  as rocm6, with the API offered and hipMemMap failing
//   FAKE_HIP=no-gpu      no device
//   FAKE_HIP_EVENT=E@K   launch K meets event E; see play_event()
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <thread>

#include <elf.h>
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include "repro/device/sim_module.hpp"
#include "support/mapping.hpp"

namespace {

using namespace pa;

constexpr uint64_t page = 4 * KiB;
constexpr uint64_t total_memory = 64 * GiB;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

uint64_t number(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

template <class Pointer>
Pointer pointer(uint64_t value) {
  return reinterpret_cast<Pointer>(value);  // NOLINT(performance-no-int-to-ptr)
}

struct Memory {
  Mapping bytes;
  bool accessible;
};

struct Function {
  const SimModule* module;
  std::string symbol;
};

/// Built at the first call, which is also when the real runtime reads its environment.
struct Runtime {
  std::string mode = environment("FAKE_HIP");
  bool serialised =
      environment("AMD_SERIALIZE_KERNEL") == "3" && environment("HIP_LAUNCH_BLOCKING") == "1";
  bool packs_allocations = environment("HSA_DISABLE_FRAGMENT_ALLOCATOR") != "1";

  uint64_t next_address = SimModule::first_free_address;
  std::map<uint64_t, uint64_t> reservations;
  std::map<uint64_t, Memory> memory;
  std::list<SimModule> modules;
  std::list<Function> functions;
  int launches = 0;
  hipError_t sticky = hipSuccess;

  uint64_t take_addresses(uint64_t size) {
    return std::exchange(next_address, next_address + size + page);
  }

  /// Null unless all of the range lies in one accessible allocation.
  std::byte* find(uint64_t address, uint64_t size) {
    const auto after = memory.upper_bound(address);
    if (after == memory.begin()) return nullptr;
    const auto& [start, block] = *std::prev(after);
    const bool inside = block.accessible && address + size <= start + block.bytes.bytes().size();
    return inside ? block.bytes.bytes().data() + (address - start) : nullptr;
  }
};

Runtime& runtime() {
  static Runtime instance;
  return instance;
}

[[noreturn]] void abort_from_another_thread(const std::string& line) {
  std::thread([&] {
    std::fprintf(stderr, "%s\n", line.c_str());
    std::abort();
  }).detach();
  for (;;) pause();
}

hipError_t play_event(const std::string& event) {
  if (event == "kill") raise(SIGKILL);
  if (event == "segv") raise(SIGSEGV);
  if (event == "exit") _exit(0);
  if (event == "hang") pause();
  if (event == "chatter") std::puts("a kernel's printf");
  if (event == "refuse") return hipErrorLaunchFailure;
  if (event == "trap") return runtime().sticky = hipErrorLaunchFailure;
  if (event == "reset")
    abort_from_another_thread("HW Exception by GPU node-2 (Agent handle: 0x1) reason :GPU Hang");
  if (event == "resources") {
    abort_from_another_thread(
        "Queue 0x1 aborting with error : HSA_STATUS_ERROR_OUT_OF_RESOURCES Code: 0x1008 Available "
        "Free mem : 0 MB");
  }
  return hipSuccess;
}

/// Reads hipMemAllocationProp as HIP 5.3 and later lay it out, whatever the header here says.
bool asks_for_device_memory(const hipMemAllocationProp* properties) {
  std::array<int, 4> words{};
  std::memcpy(words.data(), properties, sizeof words);
  return words[0] == hipMemAllocationTypePinned && words[1] == hipMemHandleTypeNone &&
         words[2] == hipMemLocationTypeDevice && words[3] >= 0 && words[3] < 2;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names differ by release.

const char* hipGetErrorName(hipError_t error) {
  if (error == hipErrorIllegalAddress) return "hipErrorIllegalAddress";
  return error == hipErrorOutOfMemory ? "hipErrorOutOfMemory" : "hipErrorOther";
}

hipError_t hipGetDeviceCount(int* count) {
  *count = runtime().mode == "no-gpu" ? 0 : 2;
  return *count == 0 ? hipErrorNoDevice : hipSuccess;
}

hipError_t hipSetDevice(int device) { return device < 2 ? hipSuccess : hipErrorInvalidDevice; }

hipError_t hipRuntimeGetVersion(int* version) {
  *version = runtime().mode == "rocm7" ? 70'051'831 : 60'241'133;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int /*device*/) {
  *properties = {};
  std::snprintf(properties->name, sizeof properties->name, "a fake GPU");
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "gfx942:sramecc+:xnack-");
  properties->totalGlobalMem = total_memory;
  properties->sharedMemPerBlock = 64 * KiB;
  properties->multiProcessorCount = 304;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int /*device*/) {
  if (static_cast<int>(attribute) != 89 || runtime().mode == "no-vmm") return hipErrorInvalidValue;
  *value = 1;
  return hipSuccess;
}

hipError_t hipMalloc(void** address, size_t size) {
  if (size > total_memory) return hipErrorOutOfMemory;
  size = round_up(size, runtime().packs_allocations ? 2 * MiB : page);
  *address = pointer<void*>(runtime().take_addresses(size));
  runtime().memory.emplace(number(*address), Memory{Mapping(size), true});
  return hipSuccess;
}

hipError_t hipFree(void* address) {
  return runtime().memory.erase(number(address)) == 1 ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipHostMalloc(void** address, size_t size, unsigned /*flags*/) {
  static Bytes pinned(size);
  *address = pinned.data();
  return pinned.size() == size ? hipSuccess : hipErrorOutOfMemory;
}

// HIP 7 made the source const, so this one is defined under another name.
extern "C" hipError_t copy_to_device(void* to, const void* from, size_t size) asm("hipMemcpyHtoD");
hipError_t copy_to_device(void* to, const void* from, size_t size) {
  std::byte* bytes = runtime().find(number(to), size);
  if (bytes != nullptr) std::memcpy(bytes, from, size);
  return bytes != nullptr ? runtime().sticky : hipErrorInvalidValue;
}

hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t size) {
  const std::byte* bytes = runtime().find(number(from), size);
  if (bytes != nullptr) std::memcpy(to, bytes, size);
  return bytes != nullptr ? runtime().sticky : hipErrorInvalidValue;
}

hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char value, size_t size) {
  std::byte* bytes = runtime().find(number(to), size);
  if (bytes != nullptr) fill_lazily({bytes, size}, std::byte{value});
  return bytes != nullptr ? runtime().sticky : hipErrorInvalidValue;
}

hipError_t hipMemGetAllocationGranularity(size_t* granularity,
                                          const hipMemAllocationProp* properties,
                                          hipMemAllocationGranularity_flags /*option*/) {
  *granularity = page;
  return asks_for_device_memory(properties) ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipMemAddressReserve(void** address, size_t size, size_t /*alignment*/, void* /*hint*/,
                                unsigned long long flags) {
  if (flags != 0 || size == 0 || size % page != 0) return hipErrorInvalidValue;
  *address = pointer<void*>(runtime().take_addresses(size));
  runtime().reservations[number(*address)] = size;
  return hipSuccess;
}

hipError_t hipMemAddressFree(void* address, size_t /*size*/) {
  return runtime().reservations.erase(number(address)) == 1 ? hipSuccess : hipErrorInvalidValue;
}

/// The handle is the size.
hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t size,
                        const hipMemAllocationProp* properties, unsigned long long flags) {
  if (flags != 0 || size == 0 || size % page != 0 || !asks_for_device_memory(properties))
    return hipErrorInvalidValue;
  *handle = pointer<hipMemGenericAllocationHandle_t>(size);
  return size > total_memory ? hipErrorOutOfMemory : hipSuccess;
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return handle != nullptr ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipMemMap(void* address, size_t size, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  if (runtime().mode == "broken-vmm") return hipErrorNotSupported;
  const auto after = runtime().reservations.upper_bound(number(address));
  if (offset != 0 || flags != 0 || size != number(handle) || number(address) % page != 0 ||
      after == runtime().reservations.begin() ||
      number(address) + size > std::prev(after)->first + std::prev(after)->second) {
    return hipErrorInvalidValue;
  }
  Mapping bytes(size);
  fill_lazily(bytes.bytes(), std::byte{0xff});  // New memory holds whatever its last user left.
  runtime().memory.emplace(number(address), Memory{std::move(bytes), false});
  return hipSuccess;
}

hipError_t hipMemUnmap(void* address, size_t /*size*/) { return hipFree(address); }

hipError_t hipMemSetAccess(void* address, size_t /*size*/, const hipMemAccessDesc* access,
                           size_t count) {
  const auto found = runtime().memory.find(number(address));
  if (found == runtime().memory.end() || count != 1 ||
      access->location.type != hipMemLocationTypeDevice) {
    return hipErrorInvalidValue;
  }
  found->second.accessible = access->flags == hipMemAccessFlagsProtReadWrite;
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  const ByteView file(static_cast<const std::byte*>(image),
                      header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
  *module = reinterpret_cast<hipModule_t>(&runtime().modules.emplace_back(file));
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  const auto* loaded = reinterpret_cast<const SimModule*>(module);
  runtime().functions.push_back({loaded, loaded->kernel(name).symbol});
  *function = reinterpret_cast<hipFunction_t>(&runtime().functions.back());
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared, hipStream_t /*stream*/,
                                 void** parameters, void** extra) {
  Runtime& state = runtime();
  if (!state.serialised || parameters != nullptr || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END ||
      grid_x * grid_y * grid_z == 0) {
    return hipErrorInvalidValue;
  }
  const std::string event = environment("FAKE_HIP_EVENT");
  if (event.ends_with(fmt::format("@{}", state.launches++))) {
    if (const hipError_t result = play_event(event.substr(0, event.find('@')));
        result != hipSuccess)
      return result;
  }
  std::vector<sim::Region> regions;
  for (const auto& [address, block] : state.memory) {
    if (block.accessible) regions.push_back({"", address, block.bytes.bytes()});
  }
  const ByteView arguments(static_cast<const std::byte*>(extra[1]),
                           *static_cast<size_t*>(extra[3]));
  const auto& [module, symbol] = *reinterpret_cast<const Function*>(function);
  const auto stop =
      module
          ->launch(symbol,
                   {0, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, arguments},
                   regions, {})
          .stop;
  if (!stop) return hipSuccess;
  if (stop->kind != sim::Stop::Kind::memory_fault) return hipErrorUnknown;
  if (state.mode == "rocm7") return state.sticky = hipErrorIllegalAddress;
  abort_from_another_thread(
      fmt::format("Memory access fault by GPU node-2 (Agent handle: 0x55d0c0de) on address {:#x}. "
                  "Reason: Unknown.",
                  stop->address / page * page));
}

hipError_t hipDeviceSynchronize() { return runtime().sticky; }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
