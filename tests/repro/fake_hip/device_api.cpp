#include <cstdio>

#include "tests/repro/fake_hip/runtime.hpp"

using namespace pa;
using namespace pa::fake_hip;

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
  *version = 60'241'133;
  if (runtime().mode == "rocm6.1") *version = 60'140'091;
  if (runtime().mode == "rocm7") *version = 70'051'831;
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

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
