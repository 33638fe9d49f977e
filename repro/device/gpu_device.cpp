// The Device for AMD and NVIDIA GPUs alike.
#include <list>
#include <map>

#include "repro/device/gpu_driver.hpp"
#include "support/log.hpp"

namespace pa::gpu {
namespace {

constexpr uint64_t guard_page = 4 * KiB;
constexpr uint64_t staging_bytes = 2 * MiB;

/// Nothing for a status that does not blame the kernel.
std::optional<Failure> failure_of(Status result) {
  const auto crash = [](Fault::Kind kind, const char* reason) {
    return Failure{.reason = reason, .fault = Fault{.kind = kind}};
  };
  switch (result) {
    case status::illegal_address:
    case status::invalid_address_space:
      return crash(Fault::Kind::memory, "illegal memory access");
    case status::misaligned_address:
      return crash(Fault::Kind::memory, "misaligned memory access");
    case status::stack_error:
      return crash(Fault::Kind::memory, "stack overflow");
    case status::illegal_instruction:
    case status::invalid_pc:
      return crash(Fault::Kind::illegal_instruction, "illegal instruction");
    case status::assertion:
      return crash(Fault::Kind::trap, "an assertion failed in the kernel");
    case status::launch_failure:
      return crash(Fault::Kind::trap, "the kernel raised an exception");
    case status::launch_timeout:
      return Failure{.verdict = Verdict::hang,
                     .reason = "the driver's watchdog ended the kernel",
                     .fault = Fault{.kind = Fault::Kind::watchdog}};
    default:
      return std::nullopt;
  }
}

/// Nothing is freed at the end: the process exits, and a faulted context refuses every call.
class GpuDevice : public Device {
 public:
  explicit GpuDevice(Driver driver) : driver_(std::move(driver)) {
    properties_.location.id = driver_.device;
    driver_.info.transfer_gap = 1 * MiB;  // On a shared GPU, each transfer waits for its turn.
  }

  const DeviceInfo& info() const override { return driver_.info; }

  ModuleId load(const Binary& binary) override {
    if (modules_.empty()) {
      driver_.activate();
      log::debug("created the context");
    }
    Handle module = 0;
    call(driver_.module_load_data, &module, images_.emplace_back(binary.image()).c_str());
    modules_.push_back(module);
    return modules_.size() - 1;
  }

  Guards guards() override {
    if (!guards_) guards_ = find_guards();
    return *guards_;
  }

  Block allocate(const BlockRequest& request) override {
    Block block{0, request.size};
    call(driver_.mem_alloc, &block.address, std::max<uint64_t>(request.size, 1));
    return block;
  }

  Block isolate(const BlockRequest& request, uint64_t phase) override {
    return guards().both_sides ? map_alone(request.size, phase) : allocate(request);
  }

  void release(const Block& block) override {
    const auto found = reservations_.find(block.address);
    if (found == reservations_.end()) return call(driver_.mem_free, block.address);
    call(driver_.mem_unmap, block.address, block.size);
    call(driver_.mem_release, found->second.memory);
    call(driver_.address_free, found->second.range.address, found->second.range.size);
    reservations_.erase(found);
  }

  void upload(uint64_t address, ByteView bytes) override {
    if (!bytes.empty()) call(driver_.copy_to_device, address, bytes.data(), bytes.size());
  }

  ByteView peek(uint64_t address, uint64_t size) override {
    // A copy to pinned memory runs at the speed of the bus.
    if (staging_ == nullptr) call(driver_.host_alloc, &staging_, staging_bytes, 0);
    size = std::min(size, staging_bytes);
    call(driver_.copy_to_host, staging_, address, size);
    return {static_cast<const std::byte*>(staging_), size};
  }

  void fill(uint64_t address, uint64_t size, std::byte value) override {
    if (size > 0) call(driver_.set_bytes, address, static_cast<unsigned char>(value), size);
  }

  LaunchResult launch(ModuleId module, const Launch& launch,
                      const SimOptions& /*options*/) override {
    Handle function = 0;
    call(driver_.module_get_function, &function, modules_.at(module), launch.symbol.c_str());
    if (driver_.allow_shared) driver_.allow_shared(function, launch.shared_bytes);
    call(driver_.synchronize);  // An error from a copy must not be blamed on the kernel.

    Bytes arguments = launch.arguments;
    size_t size = arguments.size();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): both runtimes tag the list with 1 and 2.
    std::array<void*, 5> extra{reinterpret_cast<void*>(1), arguments.data(),
                               reinterpret_cast<void*>(2), &size, driver_.end_of_extra};
    const auto& grid = launch.grid;
    const auto& block = launch.block;
    const Status started =
        driver_.launch_kernel.function(function, grid[0], grid[1], grid[2], block[0], block[1],
                                       block[2], launch.shared_bytes, 0, nullptr, extra.data());
    const Status ended = driver_.synchronize.function();
    // A blocking launch reports the fault itself. But HIP also gives 719 for a launch that it
    // refuses, and only a real fault makes the next call fail too.
    const Status result =
        ended == status::success && started == status::illegal_address ? started : ended;
    LaunchResult outcome{failure_of(result), {}};
    if (outcome.failure) {
      outcome.failure->fault->message = fmt::format("{} ({})", driver_.error_name(result), result);
      return outcome;
    }
    check(driver_.error_name, driver_.launch_kernel.name, started);
    check(driver_.error_name, driver_.synchronize.name, ended);
    return outcome;
  }

 private:
  struct Reservation {
    Block range;
    Handle memory = 0;
  };

  template <class... Parameters>
  void call(const Function<Parameters...>& entry,
            std::type_identity_t<Parameters>... arguments) const {
    check(driver_.error_name, entry.name, entry.function(arguments...));
  }

  /// One mapping in a reservation of its own, which is all that some ROCm releases handle.
  Block map_alone(uint64_t size, uint64_t phase) {
    Reservation reservation{{0, size + 3 * guard_span}};
    call(driver_.address_reserve, &reservation.range.address, reservation.range.size, 0, 0, 0);
    const Block block{address_in_phase(reservation.range.address + guard_span, phase), size};
    call(driver_.mem_create, &reservation.memory, size, &properties_, 0);
    call(driver_.mem_map, block.address, size, 0, reservation.memory, 0);
    const AccessDescription access{properties_.location};
    call(driver_.set_access, block.address, size, &access, 1);
    reservations_[block.address] = reservation;
    return block;
  }

  Guards find_guards() {
    try {
      if (!driver_.has_virtual_memory) throw ToolError("the runtime has no virtual memory API");
      size_t granularity = 0;
      call(driver_.get_granularity, &granularity, &properties_, 0);
      if (granularity == 0) throw ToolError("{} gave 0", driver_.get_granularity.name);
      // Where there is a fallback, see that the API works before relying on it.
      if (driver_.has_guard_pages) release(map_alone(granularity, 0));
      return {granularity, true};
    } catch (const ToolError& error) {
      if (!driver_.has_guard_pages)
        throw ToolError("cannot guard tensors: {}; try --placement plain", error.what());
      log::debug("falling back to guard pages: {}", error.what());
      return {guard_page, false};
    }
  }

  Driver driver_;
  AllocationProperties properties_;
  std::list<std::string> images_;  ///< Aligned, and ended by the zero that PTX needs.
  std::vector<Handle> modules_;
  void* staging_ = nullptr;
  std::optional<Guards> guards_;
  std::map<uint64_t, Reservation> reservations_;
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
