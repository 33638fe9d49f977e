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

Fault::Kind kind_of(int signal) {
  if (signal == SIGSEGV || signal == SIGBUS) return Fault::Kind::memory;
  return signal == SIGILL ? Fault::Kind::illegal_instruction : Fault::Kind::trap;
}

Failure failure_of(const HostFault& caught) {
  Fault fault{.kind = kind_of(caught.signal)};
  if (caught.is_write) fault.access = *caught.is_write ? Fault::Access::write : Fault::Access::read;
  if (Dl_info code{}; dladdr(pointer_to(caught.pc), &code) != 0) {
    fault.pc = fmt::format("{:#x}", caught.pc - reinterpret_cast<uint64_t>(code.dli_fbase));
    fault.message = fmt::format("{} in {}", signal_name(caught.signal),
                                std::filesystem::path(code.dli_fname).filename().string());
  }
  Failure failure{.reason = "the kernel raised " + signal_name(caught.signal), .fault = fault};
  if (fault.kind == Fault::Kind::memory) failure.address = caught.address;
  return failure;
}

class HostDevice : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }
  Guards guards() override { return {page_, true}; }

  ModuleId load(const Binary& binary) override {
    std::string path = binary.path;  // Where there is one, so that it finds its neighbours.
    if (path.empty()) {
      const Fd& image = images_.emplace_back(
          checked("memfd_create", [] { return memfd_create("kernel", MFD_CLOEXEC); }));
      write_all(image.get(), binary.image(), "write");
      path = fmt::format("/proc/self/fd/{}", image.get());
    }
    libraries_.emplace_back(std::vector<std::string>{std::filesystem::absolute(path)},
                            "cannot load the library");
    return libraries_.size() - 1;
  }

  /// With room after it, as memory from malloc usually has.
  Block allocate(const BlockRequest& request) override {
    return isolate({request.name, round_up<uint64_t>(request.size + 1, 2 * MiB)}, usual_phase);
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

  LaunchResult launch(ModuleId module, const Launch& launch,
                      const SimOptions& /*options*/) override {
    const auto fault = call_host_kernel(
        libraries_.at(module).require<void(const void*)>(launch.symbol), launch.arguments.data());
    return {fault ? std::optional(failure_of(*fault)) : std::nullopt, {}};
  }

 private:
  const uint64_t page_ = page_size();
  DeviceInfo info_{.identity = {DeviceKind::host,
                                "the CPU",
                                fmt::format("glibc {}", gnu_get_libc_version()),
                                {}},
                   .chip = {.arch = "host", .compute_units = available_cores()}};
  std::vector<Fd> images_;
  std::vector<SharedLibrary> libraries_;
  std::map<uint64_t, Mapping> ranges_;
};

}  // namespace

std::unique_ptr<Device> open_host() { return std::make_unique<HostDevice>(); }

}  // namespace pa
