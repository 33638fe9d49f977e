// Binds HIP's runtime, loaded at run time, to gpu::Driver. The compiler checks each binding against
// the prototype in HIP's header.
#include <cstdlib>
#include <cstring>

#include <elf.h>
#include <hip/hip_runtime_api.h>

#include "repro/device/gpu_driver.hpp"
#include "repro/device/shared_library.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

static_assert(gpu::status::out_of_memory == hipErrorOutOfMemory);
static_assert(gpu::status::illegal_address == hipErrorIllegalAddress);
static_assert(gpu::status::launch_timeout == hipErrorLaunchTimeOut);
static_assert(gpu::status::assertion == hipErrorAssert);
static_assert(gpu::status::launch_failure == hipErrorLaunchFailure);
static_assert(gpu::Location().type == hipMemLocationTypeDevice);
static_assert(gpu::AllocationProperties().type == hipMemAllocationTypePinned);
static_assert(gpu::AccessDescription().flags == hipMemAccessFlagsProtReadWrite);
static_assert(sizeof(gpu::AccessDescription) == sizeof(hipMemAccessDesc));

constexpr int virtual_memory_attribute = 89;  // HIP 5.2's header has no name for it.

#if HIP_VERSION_MAJOR >= 6
static_assert(virtual_memory_attribute == hipDeviceAttributeVirtualMemoryManagementSupported);
static_assert(sizeof(gpu::AllocationProperties) == sizeof(hipMemAllocationProp));
static_assert(offsetof(gpu::AllocationProperties, location) ==
              offsetof(hipMemAllocationProp, location));
// HIP 6 changed hipDeviceProp_t. Each struct goes with its own names of the function.
constexpr std::array properties_symbols{"hipGetDevicePropertiesR0600"};
#else
constexpr std::array properties_symbols{"hipGetDevicePropertiesR0000", "hipGetDeviceProperties"};
#endif

/// As hipRuntimeGetVersion() gives it.
constexpr int hip_release(int major, int minor) { return major * 10'000'000 + minor * 100'000; }

template <class... Ours, class... Theirs>
void bind(const SharedLibrary& library, gpu::Function<Ours...>& call, const char* name,
          hipError_t (* /*prototype*/)(Theirs...)) {
  static_assert(sizeof...(Ours) == sizeof...(Theirs) && ((sizeof(Ours) == sizeof(Theirs)) && ...));
  call = {name, library.require<gpu::Status(Ours...)>(name)};
}

/// The header overloads some names for C++. These pick the C function.
using Malloc = hipError_t(void**, size_t);
using HostMalloc = hipError_t(void**, size_t, unsigned);

#define PA_BIND(member, name) \
  bind(library, driver.member, #name, static_cast<decltype(&(name))>(nullptr))
#define PA_CALL(name, ...) \
  gpu::check(driver.error_name, #name, library.require<decltype(name)>(#name)(__VA_ARGS__))

/// The runtime reads these once, at its first call.
void set_environment(bool serialises) {
  setenv("AMD_SERIALIZE_KERNEL", serialises ? "3" : "0", 1);
  setenv("HIP_LAUNCH_BLOCKING", serialises ? "1" : "0", 1);
  // ROCm 7 otherwise keeps the address of a fault to itself when core dumps are off.
  setenv("HIP_SKIP_ABORT_ON_GPU_ERROR", "0", 0);
}

/// Debian and Fedora have their own folders for libraries.
SharedLibrary load_runtime_under(const std::string& prefix) {
  std::vector<std::string> names;
  for (const char* folder : {"lib", "lib64", "lib/x86_64-linux-gnu"}) {
    for (const char* version : {".7", ".6", ".5", ""})
      names.push_back(fmt::format("{}/{}/libamdhip64.so{}", prefix, folder, version));
  }
  try {
    return {names, "cannot load HIP's runtime from ROCM_PATH"};
  } catch (const ToolError&) {
    // `--device auto` goes on to another device without a word.
    log::warning("ROCM_PATH is {}, so no other HIP runtime is tried", prefix);
    throw;
  }
}

SharedLibrary load_runtime() {
  const char* rocm = std::getenv("ROCM_PATH");
  if (rocm != nullptr && *rocm != 0) return load_runtime_under(rocm);
  return {{"libamdhip64.so.7", "libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so.7",
           "/opt/rocm/lib/libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"},
          "no AMD GPU: cannot load HIP's runtime"};
}

std::string version_text(int version) {
  return fmt::format("HIP {}.{}.{}", version / 10'000'000, version / 100'000 % 100,
                     version % 100'000);
}

/// The runtime's own error does not mention the code object's version.
std::string why_refused(const Binary& binary, int version) {
  const std::string_view image = binary.image();
  if (!image.starts_with(ELFMAG)) return "";
  const int code_version = read_at<uint8_t>(bytes_of(image), EI_ABIVERSION) + 2;
  const int newest_known = version >= hip_release(6, 3) ? 6 : 5;
  if (code_version <= newest_known) return "";
  return fmt::format(
      "the binary is of code object version {}, which is too new for {}; use a later ROCm, or "
      "build it with -mcode-object-version={}",
      code_version, version_text(version), newest_known);
}

void describe(const SharedLibrary& library, int version, gpu::Driver& driver) {
  const char* symbol = library.find(properties_symbols.front()) != nullptr
                           ? properties_symbols.front()
                           : properties_symbols.back();
  hipDeviceProp_t properties{};
  gpu::check(driver.error_name, symbol,
             library.require<decltype(hipGetDeviceProperties)>(symbol)(&properties, driver.device));
  const std::string target = properties.gcnArchName;  // Such as "gfx942:sramecc+:xnack-".
  driver.info = {
      .identity = {DeviceKind::hip, properties.name, version_text(version), driver.device},
      .chip = {.arch = target.substr(0, target.find(':')),
               .memory = properties.totalGlobalMem,
               .lds_bytes = static_cast<uint32_t>(properties.sharedMemPerBlock),
               .compute_units = properties.multiProcessorCount,
               .modes = split(target.substr(std::min(target.find(':'), target.size())), ":")}};
}

void bind_virtual_memory(const SharedLibrary& library, int version, gpu::Driver& driver) {
  // The symbols are there from 5.2. 6.1 offers them, and cannot map a part of a reservation.
  if (version < hip_release(6, 2)) {
    driver.why_no_virtual_memory = "the virtual memory API needs ROCm 6.2";
    return;
  }
  int supported = 0;
  const hipError_t result =
      library.require<decltype(hipDeviceGetAttribute)>("hipDeviceGetAttribute")(
          &supported, static_cast<hipDeviceAttribute_t>(virtual_memory_attribute), driver.device);
  driver.has_virtual_memory = result == hipSuccess && supported != 0;
  if (!driver.has_virtual_memory) return;
  driver.reserving_takes_memory = version < hip_release(7, 0);
  // CLR forgets a freed reservation only when the last command that used it is cleared away, which
  // another thread does. Until then, a new one at that address fails or crashes.
  driver.releases_before_reuse = 256;
  PA_BIND(get_granularity, hipMemGetAllocationGranularity);
  PA_BIND(address_reserve, hipMemAddressReserve);
  PA_BIND(address_free, hipMemAddressFree);
  PA_BIND(mem_create, hipMemCreate);
  PA_BIND(mem_release, hipMemRelease);
  PA_BIND(mem_map, hipMemMap);
  PA_BIND(mem_unmap, hipMemUnmap);
  PA_BIND(set_access, hipMemSetAccess);
}

void bind_streams(const SharedLibrary& library, gpu::Driver& driver) {
  PA_BIND(stream_create, hipStreamCreateWithFlags);
  PA_BIND(begin_capture, hipStreamBeginCapture);
  PA_BIND(end_capture, hipStreamEndCapture);
  PA_BIND(graph_instantiate, hipGraphInstantiateWithFlags);
  PA_BIND(graph_launch, hipGraphLaunch);
  PA_BIND(graph_destroy, hipGraphDestroy);
  PA_BIND(graph_exec_destroy, hipGraphExecDestroy);
}

bool environment_is(const char* name, const char* value) {
  setenv(name, value, 0);
  return std::strcmp(std::getenv(name), value) == 0;
}

}  // namespace

std::unique_ptr<Device> open_hip(const GpuRequest& request) {
  const RuntimeCall mark("the start of HIP's runtime", RuntimeCall::Pace::slow);
  const int index = request.index;
  set_environment(request.streams == 0);
  gpu::Driver driver{
      .device = index, .reports_faults_late = true, .end_of_extra = HIP_LAUNCH_PARAM_END};
  // The fallback: without packing into 2 MiB blocks, each allocation is followed by a guard page.
  driver.has_guard_pages = request.wants_guards &&
                           environment_is("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1") &&
                           environment_is("HSA_SVM_GUARD_PAGES", "1");
  const SharedLibrary library = load_runtime();
  driver.error_name =
      [name = library.require<decltype(hipGetErrorName)>("hipGetErrorName")](gpu::Status result) {
        return std::string(name(static_cast<hipError_t>(result)));
      };

  // With no GPU, releases differ in what hipInit returns, and agree on the count.
  int count = 0;
  const hipError_t counted =
      library.require<decltype(hipGetDeviceCount)>("hipGetDeviceCount")(&count);
  if (counted != hipSuccess || count == 0) {
    throw ToolError("no AMD GPU: HIP's runtime finds no device ({})", driver.error_name(counted));
  }
  if (index >= count) throw ToolError("there is no hip:{}; HIP's runtime finds {}", index, count);
  int version = 0;
  PA_CALL(hipRuntimeGetVersion, &version);
  describe(library, version, driver);
  driver.why_refused = [version](const Binary& binary) { return why_refused(binary, version); };

  driver.activate = [library, index, error_name = driver.error_name] {
    gpu::check(error_name, "hipSetDevice",
               library.require<decltype(hipSetDevice)>("hipSetDevice")(index));
  };
  PA_BIND(module_load_data, hipModuleLoadData);
  PA_BIND(module_get_function, hipModuleGetFunction);
  PA_BIND(launch_kernel, hipModuleLaunchKernel);
  PA_BIND(synchronize, hipDeviceSynchronize);
  bind(library, driver.mem_alloc, "hipMalloc", static_cast<Malloc*>(nullptr));
  PA_BIND(mem_free, hipFree);
  bind(library, driver.host_alloc, "hipHostMalloc", static_cast<HostMalloc*>(nullptr));
  PA_BIND(copy_to_device, hipMemcpyHtoD);
  PA_BIND(copy_to_host, hipMemcpyDtoH);
  PA_BIND(set_bytes, hipMemsetD8);
  bind_virtual_memory(library, version, driver);
  if (request.streams > 0) bind_streams(library, driver);
  return gpu::make_device(std::move(driver));
}

}  // namespace pa
