// Where a kernel runs: memory and launches, the same for hip, cuda, sim and host.
#pragma once

#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "repro/binary/binary.hpp"
#include "repro/case/coverage.hpp"
#include "repro/case/identity.hpp"
#include "repro/case/verdict.hpp"
#include "repro/device/chip.hpp"
#include "repro/device/launch.hpp"
#include "repro/device/streams.hpp"
#include "sim/check.hpp"
#include "sim/hull.hpp"
#include "sim/schedule.hpp"
#include "support/bytes.hpp"

namespace pa {

/// A 32-bit offset that wraps lands within this distance of its tensor, so guards are this wide.
constexpr uint64_t guard_span = 4 * GiB;

/// Blocks start here, modulo 4 GiB, so that a tensor under 3 GiB crosses no such line unless asked.
constexpr uint64_t usual_phase = 1 * GiB;

/// An address as kernels and system calls take it.
template <class T = std::byte>
T* pointer_to(uint64_t address) {
  return std::bit_cast<T*>(address);
}

struct DeviceInfo {
  DeviceIdentity identity;
  Chip chip;
  /// Copying this many bytes in vain costs no more than starting another transfer.
  uint64_t transfer_gap = 4 * KiB;
};

/// What Device::isolate() can promise.
struct Guards {
  uint64_t granularity = 1;  ///< Of a block's size and address.
  bool both_sides = true;    ///< False: one page after the block, and no choice of address.
};

/// Mapped device memory.
struct Block {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t end() const { return address + size; }
  bool operator==(const Block&) const = default;
};

struct BlockRequest {
  std::string name;
  uint64_t size = 0;
  bool read_only = false;  ///< Nothing in the block should be written.
};

/// How closely to watch a launch. Only sim can honour these.
struct SimOptions {
  double multiply_adds = 0;  ///< The call's work, which sets the instruction budget.
  sim::Schedule schedule = sim::Schedule::apart;
  int race_outcome = 0;  ///< As in sim::Options.
  std::optional<double> timeout;
  std::optional<uint64_t> poison_seed;
  std::vector<const sim::Check*> checks;
  bool clipped_loads = false;
  bool coverage = false;
  int trace = 0;
  std::optional<uint64_t> traced_byte;      ///< As in sim::Options,
  std::optional<sim::Hull> watched_strays;  ///< and so are these.
  int threads = 0;
};

/// Whether it does harm, only the output can tell.
struct WorkgroupRace {
  Failure first;
  int64_t other_outcomes = 0;  ///< SimOptions::race_outcome picks among them.
};

struct LaunchResult {
  std::optional<Failure> failure;
  std::optional<WorkgroupRace> race;
  std::vector<std::string> hints;          ///< What may explain a wrong output.
  std::optional<KernelCoverage> coverage;  ///< Without the identity of its binary.
  std::optional<TracedStore> traced_store;
  sim::Hull strays;
};

/// Anything that is not the kernel's fault throws ToolError.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  /// Earlier modules stay loaded. The first comes before any method below, and on a GPU it creates
  /// the context, which is the slow part.
  virtual ModuleId load(const Binary& binary) = 0;
  virtual Guards guards() = 0;
  /// For the record: how the guards so far fall short of what isolate() promises, or "".
  virtual std::string guard_note() const { return ""; }

  /// From the runtime's own allocator.
  virtual Block allocate(const BlockRequest& request) = 0;
  /// With `guard_span` unmapped on each side, at an address that is `phase` modulo `guard_span`.
  /// The size and the phase are multiples of the granularity.
  virtual Block isolate(const BlockRequest& request, uint64_t phase) = 0;
  virtual void release(const Block& block) = 0;

  virtual void upload(uint64_t address, ByteView bytes) = 0;

  virtual void fill(uint64_t address, uint64_t size, std::byte value) = 0;
  /// A look at the first of `size` bytes, as many as is quick. It lasts until the next call.
  virtual ByteView peek(uint64_t address, uint64_t size) = 0;

  /// Returns when the kernel has ended.
  virtual LaunchResult launch(ModuleId module, const Launch& launch, const SimOptions& options) = 0;
  /// Only for a GPU that was opened with GpuRequest::streams.
  virtual std::unique_ptr<Streams> open_streams(int /*count*/, bool /*uses_graphs*/) {
    return nullptr;
  }
};

/// What a GPU's runtime must be told before it starts.
struct GpuRequest {
  int index = 0;
  bool wants_guards = true;  ///< They change how ROCm allocates.
  int streams = 0;           ///< 0 has the runtime serialise every launch.
};

inline void download(Device& device, uint64_t address, std::span<std::byte> into) {
  for (uint64_t done = 0; done < into.size();) {
    const ByteView part = device.peek(address + done, into.size() - done);
    std::memcpy(&into[done], part.data(), part.size());
    done += part.size();
  }
}

/// The lowest address from `floor` on that is `phase` modulo `guard_span`.
constexpr uint64_t address_in_phase(uint64_t floor, uint64_t phase) {
  return floor + (phase - floor) % guard_span;
}

std::unique_ptr<Device> open_sim(const std::string& arch);
std::unique_ptr<Device> open_hip(const GpuRequest& request);
std::unique_ptr<Device> open_cuda(const GpuRequest& request);
std::unique_ptr<Device> open_host();

}  // namespace pa
