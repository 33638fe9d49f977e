// The Device for AMD and NVIDIA GPUs alike.
#include "repro/device/gpu_memory.hpp"
#include "repro/device/gpu_streams.hpp"
#include "repro/device/other_threads.hpp"
#include "support/errors.hpp"

namespace pa::gpu {
namespace {

constexpr uint64_t staging_bytes = 2 * MiB;
/// A larger copy could outlast the deadline of a runtime's call.
constexpr uint64_t largest_copy = 256 * MiB;

/// Nothing is freed at the end: the process exits, and a faulted context refuses every call.
class GpuDevice : public Device {
 public:
  explicit GpuDevice(Driver driver) : driver_(std::move(driver)) {
    driver_.info.transfer_gap = 1 * MiB;  // On a shared GPU, each transfer waits for its turn.
  }

  ~GpuDevice() override {
    if (driver_.reports_faults_late && has_loaded_) let_other_threads_run();
  }

  const DeviceInfo& info() const override { return driver_.info; }
  ModuleId load(const Binary& binary) override {
    has_loaded_ = true;
    return modules_.load(binary);
  }

  Guards guards() override { return memory_.guards(); }
  std::string guard_note() const override { return memory_.guard_note(); }
  Block allocate(const BlockRequest& request) override { return memory_.allocate(request.size); }
  Block isolate(const BlockRequest& request, uint64_t phase) override {
    return memory_.isolate(request, phase);
  }
  void release(const Block& block) override { memory_.release(block); }

  void upload(uint64_t address, ByteView bytes) override {
    for (uint64_t done = 0; done < bytes.size(); done += largest_copy) {
      driver_.call(driver_.copy_to_device, address + done, &bytes[done],
                   std::min(bytes.size() - done, largest_copy));
    }
  }

  ByteView peek(uint64_t address, uint64_t size) override {
    // A copy to pinned memory runs at the speed of the bus.
    if (staging_ == nullptr) driver_.call(driver_.host_alloc, &staging_, staging_bytes, 0);
    size = std::min(size, staging_bytes);
    driver_.call(driver_.copy_to_host, staging_, address, size);
    return {static_cast<const std::byte*>(staging_), size};
  }

  void fill(uint64_t address, uint64_t size, std::byte value) override {
    if (size > 0) driver_.call(driver_.set_bytes, address, static_cast<unsigned char>(value), size);
  }

  LaunchResult launch(ModuleId module, const Launch& launch,
                      const SimOptions& /*options*/) override {
    const Handle function = modules_.function_for(module, launch);
    driver_.wait_for_copies();
    return {wait(driver_, driver_.launch_kernel.name, start(driver_, function, launch, 0))};
  }

  std::unique_ptr<Streams> open_streams(int count, bool uses_graphs) override {
    return make_streams(driver_, modules_, count, uses_graphs);
  }

 private:
  Driver driver_;
  Memory memory_{driver_};
  Modules modules_{driver_};
  void* staging_ = nullptr;
  bool has_loaded_ = false;
};

}  // namespace

void check(const std::function<std::string(Status)>& error_name, std::string_view call,
           Status result) {
  if (result == status::success) return;
  throw ToolError("{}{} failed with {} ({})",
                  result == status::out_of_memory ? "out of memory: " : "", call,
                  error_name(result), result);
}

std::unique_ptr<Device> make_device(Driver driver) {
  return std::make_unique<GpuDevice>(std::move(driver));
}

}  // namespace pa::gpu
