// The functions of libc and libdrm through which the runtime reaches the driver.
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <string>

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/repro/sim_kfd/driver.hpp"

namespace {

using pa::sim_kfd::at;
using pa::sim_kfd::driver;

std::atomic<int> kfd_descriptor = -1;

std::string redirected(std::string path) {
  constexpr std::string_view topology = "/sys/devices/virtual/kfd/kfd/topology";
  if (path.starts_with(topology)) path.replace(0, topology.size(), PA_SIM_KFD_TOPOLOGY);
  return path;
}

template <class Function>
Function* from_libc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// Here libdrm's buffer object is the driver's handle.
uint64_t handle_of(amdgpu_bo_handle buffer) { return reinterpret_cast<uint64_t>(buffer); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
extern "C" {

int open(const char* path, int flags, ...) {
  if (std::string_view(path) == "/dev/kfd") {
    kfd_descriptor = driver().memory().open();
    return kfd_descriptor;
  }
  if (std::string_view(path).starts_with("/dev/dri/renderD")) return driver().memory().open();
  va_list rest;
  va_start(rest, flags);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

FILE* fopen(const char* path, const char* mode) {
  return from_libc<FILE*(const char*, const char*)>("fopen")(redirected(path).c_str(), mode);
}

DIR* opendir(const char* path) {
  return from_libc<DIR*(const char*)>("opendir")(redirected(path).c_str());
}

int ioctl(int descriptor, unsigned long code, void* argument) {
  if (descriptor != kfd_descriptor || _IOC_TYPE(code) != AMDKFD_IOCTL_BASE)
    return static_cast<int>(syscall(SYS_ioctl, descriptor, code, argument));
  if (driver().request(_IOC_NR(code), argument)) return 0;
  errno = EINVAL;
  return -1;
}

int drmOpenRender(int /*minor*/) { return driver().memory().open(); }

/// ROCr's only command asks where a buffer can be mapped from.
int drmCommandWriteRead(int /*descriptor*/, unsigned long command, void* data,
                        unsigned long /*size*/) {
  if (command != DRM_AMDGPU_GEM_MMAP) return -EINVAL;
  auto& request = *static_cast<drm_amdgpu_gem_mmap*>(data);
  request.out.addr_ptr = driver().memory().offset_of(request.in.handle);
  return 0;
}

int amdgpu_device_initialize(int /*descriptor*/, uint32_t* /*major*/, uint32_t* /*minor*/,
                             amdgpu_device_handle* device) {
  *device = at<amdgpu_device>(1);
  return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle /*device*/) { return 0; }

int amdgpu_device_get_fd(amdgpu_device_handle /*device*/) { return kfd_descriptor; }

const char* amdgpu_get_marketing_name(amdgpu_device_handle /*device*/) {
  return "a simulated gfx942";
}

int amdgpu_query_gpu_info(amdgpu_device_handle /*device*/, amdgpu_gpu_info* info) {
  *info = {.family_id = AMDGPU_FAMILY_AI, .gpu_counter_freq = 100'000};
  return 0;
}

int amdgpu_bo_import(amdgpu_device_handle /*device*/, amdgpu_bo_handle_type /*type*/,
                     uint32_t descriptor, amdgpu_bo_import_result* result) {
  result->buf_handle = at<amdgpu_bo>(driver().memory().import_buffer(static_cast<int>(descriptor)));
  return 0;
}

int amdgpu_bo_export(amdgpu_bo_handle buffer, amdgpu_bo_handle_type /*type*/, uint32_t* handle) {
  *handle = static_cast<uint32_t>(handle_of(buffer));
  return 0;
}

int amdgpu_bo_free(amdgpu_bo_handle /*buffer*/) { return 0; }

int amdgpu_bo_va_op(amdgpu_bo_handle buffer, uint64_t offset, uint64_t size, uint64_t address,
                    uint64_t /*flags*/, uint32_t operation) {
  if (operation == AMDGPU_VA_OP_MAP) {
    driver().memory().map_part(handle_of(buffer), offset, size, address);
  } else {
    driver().memory().unmap_part(address);
  }
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-identifier-naming)
