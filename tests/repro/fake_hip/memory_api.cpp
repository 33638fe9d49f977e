#include <cstdlib>
#include <cstring>

#include <unistd.h>

#include "tests/repro/fake_hip/runtime.hpp"

using namespace pa;
using namespace pa::fake_hip;

namespace {

uint64_t number(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

template <class Pointer>
Pointer pointer(uint64_t value) {
  return reinterpret_cast<Pointer>(value);  // NOLINT(performance-no-int-to-ptr)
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
  static std::list<Bytes> pinned;
  *address = pinned.emplace_back(size).data();
  return hipSuccess;
}

// HIP 7 made the source const, so this one is defined under another name.
extern "C" hipError_t copy_to_device(void* to, const void* from, size_t size) asm("hipMemcpyHtoD");
hipError_t copy_to_device(void* to, const void* from, size_t size) {
  const std::string event = runtime().uploads++ == runtime().event.at ? runtime().event.name : "";
  if (event == "lose-upload") return hipSuccess;
  if (event == "hang-upload") pause();
  if (event == "abort-upload") std::abort();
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

hipError_t hipMemAddressReserve(void** address, size_t size, size_t /*alignment*/, void* hint,
                                unsigned long long flags) {
  if (flags != 0 || size == 0 || size % page != 0) return hipErrorInvalidValue;
  const bool takes_hint = hint != nullptr && runtime().mode != "no-hints";
  *address = takes_hint ? hint : pointer<void*>(runtime().take_addresses(size));
  // CLR may still have its entry for that one.
  if (number(*address) == runtime().last_freed_reservation) return hipErrorUnknown;
  runtime().reservations[number(*address)] = size;
  return hipSuccess;
}

hipError_t hipMemAddressFree(void* address, size_t /*size*/) {
  runtime().last_freed_reservation = number(address);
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

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
