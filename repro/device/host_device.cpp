// The Device for CPU kernels: a shared library with a C entry point, and tensors between mmap
// guards.
#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <unistd.h>

#include "repro/device/device.hpp"
#include "repro/device/host_call.hpp"
#include "repro/device/shared_library.hpp"
#include "support/mapping.hpp"
#include "support/parallel.hpp"
#include "support/posix.hpp"

namespace pa {
namespace {

std::byte* pointer_to(uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

Failure failure_of(const HostFault& fault) {
  const bool is_memory = fault.signal == SIGSEGV || fault.signal == SIGBUS;
  Failure failure{.reason = "the kernel raised " + signal_name(fault.signal)};
  failure.fault.kind =
      is_memory ? "memory" : (fault.signal == SIGILL ? "illegal-instruction" : "trap");
  if (is_memory) failure.address = fault.address;
  if (fault.is_write) failure.fault.access = *fault.is_write ? "write" : "read";
  if (Dl_info code{}; dladdr(pointer_to(fault.pc), &code) != 0) {
    failure.fault.pc = fmt::format("{:#x}", fault.pc - reinterpret_cast<uint64_t>(code.dli_fbase));
    failure.fault.message = fmt::format("{} in {}", signal_name(fault.signal),
                                        std::filesystem::path(code.dli_fname).filename().string());
  }
  return failure;
}

class HostDevice : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }
  Guards guards() override { return {page_, true}; }

  void load(const Binary& binary) override {
    std::string path = binary.path;  // Where there is one, so that it finds its neighbours.
    if (path.empty()) {
      image_ = Fd(checked("memfd_create", [] { return memfd_create("kernel", MFD_CLOEXEC); }));
      write_all(image_.get(), binary.image, "write");
      path = fmt::format("/proc/self/fd/{}", image_.get());
    }
    library_.emplace(std::vector<std::string>{std::filesystem::absolute(path)},
                     "cannot load the library");
  }

  /// With room after it, as memory from malloc usually has.
  Block allocate(const BlockRequest& request) override {
    return isolate({request.name, round_up<uint64_t>(request.size + 1, 2 * MiB)}, 1 * GiB);
  }

  Block isolate(const BlockRequest& request, uint64_t phase) override {
    Mapping range(request.size + 3 * guard_span);
    const auto start = reinterpret_cast<uint64_t>(range.bytes().data());
    const Block block{address_in_phase(start + guard_span, phase), request.size};
    checked("mprotect",
            [&] { return mprotect(pointer_to(start), block.address - start, PROT_NONE); });
    checked("mprotect", [&] {
      return mprotect(pointer_to(block.end()), start + range.bytes().size() - block.end(),
                      PROT_NONE);
    });
    ranges_.emplace(block.address, std::move(range));
    return block;
  }

  void release(const Block& block) override { ranges_.erase(block.address); }
  void upload(uint64_t address, ByteView bytes) override {
    std::ranges::copy(bytes, pointer_to(address));
  }

  ByteView peek(uint64_t address, uint64_t size) override { return {pointer_to(address), size}; }

  void fill(uint64_t address, uint64_t size, std::byte value) override {
    fill_lazily({pointer_to(address), size}, value);
  }

  LaunchResult launch(const Launch& launch, const SimOptions& /*options*/) override {
    const auto fault = call_host_kernel(library_->require<void(const void*)>(launch.symbol),
                                        launch.arguments.data());
    return {fault ? std::optional(failure_of(*fault)) : std::nullopt, {}};
  }

 private:
  const uint64_t page_ = page_size();
  DeviceInfo info_{
      .identity = {"host", "the CPU", fmt::format("glibc {}", gnu_get_libc_version()), {}},
      .arch = "host",
      .memory = 1024 * GiB,  // Address space; only what is touched costs anything.
      .compute_units = available_cores()};
  Fd image_;
  std::optional<SharedLibrary> library_;
  std::map<uint64_t, Mapping> ranges_;
};

}  // namespace

std::unique_ptr<Device> open_host() { return std::make_unique<HostDevice>(); }

}  // namespace pa
