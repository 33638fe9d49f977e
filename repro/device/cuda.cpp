// Binds CUDA's driver, loaded at run time, to gpu::Driver. It needs no CUDA header, so that any
// build of pa-repro can run NVIDIA binaries.
#include <algorithm>
#include <cstdlib>

#include "repro/device/gpu_driver.hpp"
#include "repro/device/shared_library.hpp"

namespace pa {
namespace {

using gpu::Handle;
using gpu::Status;

// Values of CUdevice_attribute and CUfunction_attribute.
constexpr int multiprocessor_count = 16;
constexpr int capability_major = 75;
constexpr int capability_minor = 76;
constexpr int max_shared_memory_opt_in = 97;
constexpr int virtual_memory_supported = 102;
constexpr int function_max_dynamic_shared = 8;

class Cuda {
 public:
  std::string error_name(Status result) const {
    const char* name = nullptr;
    library_.require<Status(Status, const char**)>("cuGetErrorName")(result, &name);
    return name != nullptr ? name : "an unknown error";
  }

  template <class... Parameters>
  void call(const char* name, Parameters... arguments) const {
    gpu::check([this](Status result) { return error_name(result); }, name,
               library_.require<Status(Parameters...)>(name)(arguments...));
  }

  template <class... Parameters>
  void bind(gpu::Function<Parameters...>& entry, const char* name) const {
    entry = {name, library_.require<Status(Parameters...)>(name)};
  }

  int attribute(int which, int device) const {
    int value = 0;
    call("cuDeviceGetAttribute", &value, which, device);
    return value;
  }

 private:
  SharedLibrary library_{{"libcuda.so.1"}, "cannot load the driver"};
};

Cuda start_driver(int streams) {
  setenv("CUDA_LAUNCH_BLOCKING", streams > 0 ? "0" : "1", 1);
  // Each stream needs a connection, and each connection slows the start of the process.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(std::clamp(streams, 1, 32)).c_str(),
         streams > 1 ? 1 : 0);
  try {
    Cuda cuda;
    cuda.call("cuInit", 0U);
    return cuda;
  } catch (const ToolError& error) {
    throw ToolError("no NVIDIA GPU: {}", error.what());
  }
}

DeviceInfo describe(const Cuda& cuda, int index, int device) {
  std::array<char, 256> name{};
  cuda.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
  int version = 0;
  cuda.call("cuDriverGetVersion", &version);
  size_t memory = 0;
  cuda.call("cuDeviceTotalMem_v2", &memory, device);
  return {
      .identity = {DeviceKind::cuda, name.data(),
                   fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10), index},
      .chip = {.arch = fmt::format("sm_{}{}", cuda.attribute(capability_major, device),
                                   cuda.attribute(capability_minor, device)),
               .memory = memory,
               .lds_bytes = static_cast<uint32_t>(cuda.attribute(max_shared_memory_opt_in, device)),
               .compute_units = cuda.attribute(multiprocessor_count, device)}};
}

void bind_streams(const Cuda& cuda, gpu::Driver& driver) {
  cuda.bind(driver.stream_create, "cuStreamCreate");
  cuda.bind(driver.begin_capture, "cuStreamBeginCapture_v2");
  cuda.bind(driver.end_capture, "cuStreamEndCapture");
  cuda.bind(driver.graph_instantiate, "cuGraphInstantiateWithFlags");
  cuda.bind(driver.graph_launch, "cuGraphLaunch");
  cuda.bind(driver.graph_destroy, "cuGraphDestroy");
  cuda.bind(driver.graph_exec_destroy, "cuGraphExecDestroy");
}

}  // namespace

std::unique_ptr<Device> open_cuda(const GpuRequest& request) {
  const RuntimeCall mark("the start of CUDA's driver", RuntimeCall::Pace::slow);
  const int index = request.index;
  const Cuda cuda = start_driver(request.streams);
  int count = 0;
  cuda.call("cuDeviceGetCount", &count);
  if (index >= count) throw ToolError("there is no cuda:{}; the driver finds {}", index, count);
  int device = 0;
  cuda.call("cuDeviceGet", &device, index);

  gpu::Driver driver{.info = describe(cuda, index, device), .device = device};
  driver.error_name = [cuda](Status result) { return cuda.error_name(result); };
  driver.activate = [cuda, device] {
    Handle context = 0;
    cuda.call("cuDevicePrimaryCtxRetain", &context, device);
    cuda.call("cuCtxSetCurrent", context);
  };
  driver.allow_shared = [cuda](Handle function, uint32_t bytes) {
    if (bytes > 0)
      cuda.call("cuFuncSetAttribute", function, function_max_dynamic_shared,
                static_cast<int>(bytes));
  };
  cuda.bind(driver.module_load_data, "cuModuleLoadData");
  cuda.bind(driver.module_get_function, "cuModuleGetFunction");
  cuda.bind(driver.launch_kernel, "cuLaunchKernel");
  cuda.bind(driver.synchronize, "cuCtxSynchronize");
  cuda.bind(driver.mem_alloc, "cuMemAlloc_v2");
  cuda.bind(driver.mem_free, "cuMemFree_v2");
  cuda.bind(driver.host_alloc, "cuMemHostAlloc");
  cuda.bind(driver.copy_to_device, "cuMemcpyHtoD_v2");
  cuda.bind(driver.copy_to_host, "cuMemcpyDtoH_v2");
  cuda.bind(driver.set_bytes, "cuMemsetD8_v2");
  driver.has_virtual_memory = cuda.attribute(virtual_memory_supported, device) != 0;
  if (driver.has_virtual_memory) {
    cuda.bind(driver.get_granularity, "cuMemGetAllocationGranularity");
    cuda.bind(driver.address_reserve, "cuMemAddressReserve");
    cuda.bind(driver.address_free, "cuMemAddressFree");
    cuda.bind(driver.mem_create, "cuMemCreate");
    cuda.bind(driver.mem_release, "cuMemRelease");
    cuda.bind(driver.mem_map, "cuMemMap");
    cuda.bind(driver.mem_unmap, "cuMemUnmap");
    cuda.bind(driver.set_access, "cuMemSetAccess");
  }
  if (request.streams > 0) bind_streams(cuda, driver);
  return gpu::make_device(std::move(driver));
}

}  // namespace pa
