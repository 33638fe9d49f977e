// The simulator as a Device.
#include <algorithm>
#include <map>

#include "repro/attention/tensor_table.hpp"
#include "repro/case/spelling.hpp"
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
  if (!is_simulated(arch)) throw ToolError("sim runs gfx942 and gfx950, not {}", arch);
  return {
      .identity = {DeviceKind::sim, "simulated " + arch, fmt::format("pa-repro {}", version()), {}},
      .chip = nominal_chip(arch)};
}

sim::Options options_for(const SimOptions& asked) {
  // Room for one unoptimised thread to do each multiply-add of the largest sequence alone.
  const double budget = std::min(2e7 + 64 * asked.multiply_adds, 1e18);
  return {.schedule = asked.schedule,
          .race_outcome = asked.race_outcome,
          .threads = asked.threads,
          .instruction_budget = static_cast<uint64_t>(budget),
          .time_limit = asked.timeout,
          .poison_seed = asked.poison_seed,
          .checks = asked.checks,
          .counts_clipped_loads = asked.clipped_loads,
          .measures_coverage = asked.coverage,
          .trace = asked.trace,
          .traced_byte = asked.traced_byte,
          .watched_strays = asked.watched_strays};
}

/// What a record says of a stop that is the kernel's doing.
struct StopMeaning {
  Verdict verdict;
  Fault::Kind fault;
  const char* reason = "";  ///< Where the simulator gives none.
  std::optional<Mismatch::Kind> mismatch = std::nullopt;
};

StopMeaning meaning_of(const sim::Check& check) {
  const auto fault = parse_enum<Fault::Kind>(check.fault);
  switch (check.harm) {
    case sim::Check::Harm::hang:
      return {Verdict::hang, fault};
    case sim::Check::Harm::race:
      return {Verdict::wrong, fault, "", Mismatch::Kind::race};
    case sim::Check::Harm::clobber:
      return {Verdict::wrong, fault, "", Mismatch::Kind::clobbered};
    case sim::Check::Harm::crash:
      break;
  }
  return {Verdict::crash, fault};
}

/// Throws ToolError for a stop that says nothing of the kernel.
StopMeaning meaning_of(const sim::Stop& stop) {
  switch (stop.kind) {
    case Kind::memory_fault:
      return {Verdict::crash, Fault::Kind::memory, "memory fault"};
    case Kind::illegal_instruction:
      return {Verdict::crash, Fault::Kind::illegal_instruction, "illegal instruction"};
    case Kind::trap:
      return {Verdict::crash, Fault::Kind::trap, "trap"};
    case Kind::out_of_budget:
      return {Verdict::hang, Fault::Kind::budget};
    case Kind::check:
      return meaning_of(*stop.check);
    case Kind::deadline:
      throw ToolError(
          "sim did not finish within --timeout; a slow host says nothing of the kernel");
    case Kind::unsupported:
      break;
  }
  throw ToolError("sim cannot run {} at pc {:#x}{}{}", stop.instruction, stop.pc,
                  stop.detail.empty() ? "" : ": ", stop.detail);
}

Failure failure_of(const sim::Stop& stop, const sim::Options& options) {
  const StopMeaning meaning = meaning_of(stop);
  Failure failure{.verdict = meaning.verdict,
                  .reason = stop.detail.empty() ? meaning.reason : stop.detail,
                  .fault = Fault{.kind = meaning.fault,
                                 .pc = fmt::format("{:#x}", stop.pc),
                                 .instruction = stop.instruction,
                                 .workgroup = stop.workgroup,
                                 .wave = stop.wave,
                                 .lane = stop.lane,
                                 .trace = stop.trace}};
  if (meaning.mismatch) failure.mismatch = Mismatch{.kind = *meaning.mismatch};
  if (stop.kind == Kind::out_of_budget) {
    failure.reason = fmt::format("a workgroup did not finish in {} instructions",
                                 with_commas(static_cast<int64_t>(options.instruction_budget)));
  }
  if (stop.kind == Kind::memory_fault || meaning.mismatch == Mismatch::Kind::clobbered) {
    failure.fault->access = stop.is_write ? Fault::Access::write : Fault::Access::read;
    failure.address = stop.address;
  }
  return failure;
}

Failure failure_of(const sim::StoreRace& race) {
  return {
      .verdict = Verdict::wrong,
      .reason = fmt::format("workgroups {} and {} race to write different values",
                            workgroup_text(race.earlier_workgroup), workgroup_text(race.workgroup)),
      .fault = Fault{.kind = Fault::Kind::workgroup_race,
                     .access = Fault::Access::write,
                     .pc = fmt::format("{:#x}", race.pc),
                     .instruction = race.instruction,
                     .workgroup = race.workgroup,
                     .wave = race.wave},
      .address = race.address};
}

TracedStore store_of(const sim::Stop& store) {
  return {fmt::format("{:#x}", store.pc),
          store.instruction,
          store.workgroup,
          store.wave,
          store.lane,
          store.trace};
}

KernelCoverage coverage_of(const SimModule& module, const std::string& symbol,
                           const sim::Result& result) {
  const KernelInfo& kernel = module.kernel(symbol);
  const std::vector<uint32_t> addresses = module.program().addresses();
  KernelCoverage coverage{.symbol = symbol};
  for (size_t i = 0; i + 1 < addresses.size(); ++i) {
    if (addresses[i] < result.entry_pc || addresses[i] >= kernel.code_end) continue;
    if (!result.has_run[i]) {
      if (coverage.gaps.empty() || coverage.gaps.back().end_address != addresses[i])
        coverage.gaps.push_back({.first = coverage.instructions, .address = addresses[i]});
      ++coverage.gaps.back().count;
      coverage.gaps.back().end_address = addresses[i + 1];
    }
    ++coverage.instructions;
  }
  return coverage;
}

class SimDevice : public Device {
 public:
  explicit SimDevice(const std::string& arch) : info_(info_for(arch)) {}

  const DeviceInfo& info() const override { return info_; }

  ModuleId load(const Binary& binary) override {
    modules_.emplace_back(bytes_of(binary.image()), binary.kernels(), info_.chip.arch);
    return modules_.size() - 1;
  }

  Guards guards() override { return {}; }

  Block allocate(const BlockRequest& request) override {
    BlockRequest padded = request;
    padded.size = round_up(std::max<uint64_t>(request.size, 1), runtime_block);
    return isolate(padded, usual_phase);
  }

  Block isolate(const BlockRequest& request, uint64_t phase) override {
    uint64_t floor = SimModule::first_free_address;
    if (!blocks_.empty()) floor = blocks_.rbegin()->first + blocks_.rbegin()->second.request.size;
    Block block{address_in_phase(floor + block_spacing, phase), request.size};
    if (block.end() > address_limit) block = in_first_gap(request.size, phase);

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

  LaunchResult launch(ModuleId module, const Launch& launch, const SimOptions& asked) override {
    std::vector<sim::Region> regions;
    regions.reserve(blocks_.size());
    for (const auto& [address, owned] : blocks_) {
      regions.push_back(
          {owned.request.name, address, owned.memory.bytes(), owned.request.read_only});
    }
    const sim::Options options = options_for(asked);
    modules_.at(module).include(launch.symbol);
    const sim::Result result = modules_.at(module).launch(launch.symbol,
                                                          {.grid = launch.grid,
                                                           .block = launch.block,
                                                           .dynamic_lds = launch.shared_bytes,
                                                           .arguments = launch.arguments},
                                                          regions, options);
    LaunchResult ended{.strays = result.strays};
    if (result.traced_store) ended.traced_store = store_of(*result.traced_store);
    if (result.stop) ended.failure = failure_of(*result.stop, options);
    if (result.race) ended.race = WorkgroupRace{failure_of(*result.race), result.race->rivals};
    if (asked.coverage) ended.coverage = coverage_of(modules_.at(module), launch.symbol, result);
    for (const sim::ClippedLoads& loads : result.clipped) {
      // Kernels clip their prefetches of the other tensors on purpose.
      if (!is_cache(loads.region)) continue;
      ended.hints.push_back(
          fmt::format("loads from {} fell outside their buffer descriptor's range and gave zeros, "
                      "first at pc {:#x}",
                      loads.region, loads.pc));
    }
    return ended;
  }

 private:
  struct Owned {
    BlockRequest request;
    Mapping memory;
  };

  /// Among addresses that were released.
  Block in_first_gap(uint64_t size, uint64_t phase) const {
    uint64_t floor = SimModule::first_free_address;
    for (const auto& [address, owned] : blocks_) {
      const Block block{address_in_phase(floor + block_spacing, phase), size};
      if (block.end() + block_spacing <= address) return block;
      floor = address + owned.request.size;
    }
    throw ToolError("out of memory: sim has no addresses left");
  }

  std::span<std::byte> host_view(uint64_t address, uint64_t size) const {
    const auto after = blocks_.upper_bound(address);
    if (after == blocks_.begin()) throw ToolError("sim has no memory at {:#x}", address);
    const auto& [start, owned] = *std::prev(after);
    slice(owned.memory.bytes(), address - start, size);
    return owned.memory.bytes().subspan(address - start, size);
  }

  DeviceInfo info_;
  std::vector<SimModule> modules_;
  std::map<uint64_t, Owned> blocks_;
};

}  // namespace

std::unique_ptr<Device> open_sim(const std::string& arch) {
  return std::make_unique<SimDevice>(arch);
}

}  // namespace pa
