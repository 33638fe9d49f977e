// The simulator as a Device.
#include <algorithm>
#include <map>

#include "repro/device/device.hpp"
#include "repro/device/sim_module.hpp"
#include "support/mapping.hpp"
#include "support/text.hpp"
#include "support/version.hpp"

namespace pa {
namespace {

using Kind = sim::Stop::Kind;

/// Far enough apart that a wild address is unlikely to land in another block, or near one.
constexpr uint64_t block_spacing = 16 * guard_span;
constexpr uint64_t address_limit = 1ULL << 47;  // Kernels mask pointers to 48 bits.
constexpr uint64_t runtime_block = 2 * MiB;     // What GPU runtimes map at a time.

DeviceInfo info_for(const std::string& arch) {
  if (arch != "gfx942" && arch != "gfx950")
    throw ToolError("sim runs gfx942 and gfx950, not {}", arch);
  const bool is_950 = arch == "gfx950";
  return {.identity = {"sim", "simulated " + arch, fmt::format("pa-repro {}", version()), {}},
          .arch = arch,
          .memory = 1024 * GiB,  // Address space; only what is touched costs anything.
          .lds_bytes = static_cast<uint32_t>((is_950 ? 160 : 64) * KiB),
          .compute_units = is_950 ? 256 : 304};
}

sim::Options options_for(const SimOptions& asked) {
  const auto asks = [&](SimCheck check) { return std::ranges::count(asked.checks, check) > 0; };
  // Room for one unoptimised thread to do each multiply-add of the largest sequence alone.
  const double budget = std::min(2e7 + 64 * asked.multiply_adds, 1e18);
  sim::Options options{.threads = asked.threads,
                       .instruction_budget = static_cast<uint64_t>(budget),
                       .poison_seed = asked.poison_seed,
                       .checks = {.lds_races = asks(SimCheck::lds_races),
                                  .lds_range = asks(SimCheck::lds_range),
                                  .barriers = asks(SimCheck::barriers),
                                  .read_only_writes = asks(SimCheck::read_only),
                                  .clipped_loads = asked.clipped_loads},
                       .trace = asked.trace};
  if (asked.timeout) {
    options.deadline = std::chrono::steady_clock::now() +
                       std::chrono::microseconds(static_cast<int64_t>(*asked.timeout * 1e6));
  }
  return options;
}

Failure failure_of(const sim::Stop& stop, const sim::Options& options) {
  const std::string pc = fmt::format("{:#x}", stop.pc);
  Failure failure{.reason = stop.detail,
                  .fault = {.pc = pc,
                            .instruction = stop.instruction,
                            .workgroup = stop.workgroup,
                            .wave = stop.wave,
                            .lane = stop.lane,
                            .trace = stop.trace}};
  const auto as = [&](Verdict verdict, const char* kind, const char* plain_reason) {
    failure.verdict = verdict;
    failure.fault.kind = kind;
    if (failure.reason.empty()) failure.reason = plain_reason;
    return failure;
  };
  if (stop.kind == Kind::memory_fault || stop.kind == Kind::read_only_write) {
    failure.address = stop.address;
    failure.fault.access = stop.is_write || stop.kind == Kind::read_only_write ? "write" : "read";
  }
  switch (stop.kind) {
    case Kind::memory_fault:
      return as(Verdict::crash, "memory", "memory fault");
    case Kind::illegal_instruction:
      return as(Verdict::crash, "illegal-instruction", "illegal instruction");
    case Kind::trap:
      return as(Verdict::crash, "trap", "trap");
    case Kind::lds_range:
      return as(Verdict::crash, "lds-range", "LDS access out of range");
    case Kind::lds_race:
      return as(Verdict::wrong, "lds-race", "race on LDS");
    case Kind::read_only_write:
      return as(Verdict::wrong, "read-only", "write to an input");
    case Kind::stuck_barrier:
      return as(Verdict::hang, "barrier", "a barrier can never complete");
    case Kind::out_of_budget:
      failure.reason = fmt::format("a workgroup did not finish in {} instructions",
                                   with_commas(static_cast<int64_t>(options.instruction_budget)));
      return as(Verdict::hang, "budget", "");
    case Kind::deadline:
      throw ToolError(
          "sim did not finish within --timeout; a slow host says nothing of the kernel");
    case Kind::unsupported:
      break;
  }
  throw ToolError("sim cannot run {} at pc {}{}{}", stop.instruction, pc,
                  stop.detail.empty() ? "" : ": ", stop.detail);
}

class SimDevice : public Device {
 public:
  explicit SimDevice(const std::string& arch) : info_(info_for(arch)) {}

  const DeviceInfo& info() const override { return info_; }
  void load(const Binary& binary) override { module_.emplace(bytes_of(binary.image)); }
  Guards guards() override { return {}; }

  Block allocate(const BlockRequest& request) override {
    BlockRequest padded = request;
    padded.size = round_up(std::max<uint64_t>(request.size, 1), runtime_block);
    return isolate(padded, 1 * GiB);
  }

  Block isolate(const BlockRequest& request, uint64_t phase) override {
    uint64_t floor = SimModule::first_free_address;
    if (!blocks_.empty()) floor = blocks_.rbegin()->first + blocks_.rbegin()->second.request.size;
    const Block block{address_in_phase(floor + block_spacing, phase), request.size};
    if (block.end() > address_limit) throw ToolError("out of memory: sim has no addresses left");
    blocks_.emplace(block.address, Owned{request, Mapping(request.size)});
    return block;
  }

  void release(const Block& block) override { blocks_.erase(block.address); }

  void upload(uint64_t address, ByteView bytes) override {
    std::ranges::copy(bytes, host_view(address, bytes.size()).begin());
  }

  ByteView peek(uint64_t address, uint64_t size) override { return host_view(address, size); }

  void fill(uint64_t address, uint64_t size, std::byte value) override {
    fill_lazily(host_view(address, size), value);
  }

  LaunchResult launch(const Launch& launch, const SimOptions& asked) override {
    std::vector<sim::Region> regions;
    regions.reserve(blocks_.size());
    for (const auto& [address, owned] : blocks_) {
      regions.push_back(
          {owned.request.name, address, owned.memory.bytes(), owned.request.read_only});
    }
    const sim::Options options = options_for(asked);
    const sim::Result result = module_->launch(launch.symbol,
                                               {.grid = launch.grid,
                                                .block = launch.block,
                                                .dynamic_lds = launch.shared_bytes,
                                                .arguments = launch.arguments},
                                               regions, options);
    LaunchResult outcome;
    if (result.stop) outcome.failure = failure_of(*result.stop, options);
    for (const sim::ClippedLoads& loads : result.clipped) {
      // Kernels clip their prefetches of the other tensors on purpose.
      if (loads.region != "K" && loads.region != "V" && loads.region != "KV") continue;
      outcome.hints.push_back(
          fmt::format("loads from {} fell outside their buffer descriptor's range and gave zeros, "
                      "first at pc {:#x}",
                      loads.region, loads.pc));
    }
    return outcome;
  }

 private:
  struct Owned {
    BlockRequest request;
    Mapping memory;
  };

  std::span<std::byte> host_view(uint64_t address, uint64_t size) const {
    const auto after = blocks_.upper_bound(address);
    if (after == blocks_.begin()) throw ToolError("sim has no memory at {:#x}", address);
    const auto& [start, owned] = *std::prev(after);
    slice(owned.memory.bytes(), address - start, size);
    return owned.memory.bytes().subspan(address - start, size);
  }

  DeviceInfo info_;
  std::optional<SimModule> module_;
  std::map<uint64_t, Owned> blocks_;
};

}  // namespace

std::unique_ptr<Device> open_sim(const std::string& arch) {
  return std::make_unique<SimDevice>(arch);
}

}  // namespace pa
