// Accesses that hardware lets pass in silence: beyond the LDS, into an input, or beyond a buffer.
#include <algorithm>

#include "sim/checks/observers.hpp"
#include "sim/core/fault.hpp"

namespace pa::sim {
namespace {

class LdsRangeCheck : public Observer {
  void lds_accessed(const Wave& wave, const LocalAccess& access, Use use) override {
    const u32 limit = wave.shared.launch.lds_size;
    for_lanes_in(access.lanes, [&](int lane) {
      const u32 address = access.address[lane];
      if (u64{address} + access.size <= limit) return;
      found(lds_range_check,
            fmt::format("{} of LDS bytes {} to {}, and the workgroup has {}",
                        use == Use::read ? "read" : "write", address,
                        u64{address} + access.size - 1, limit),
            lane, std::max(address, limit), use != Use::read);
    });
  }
};

class ReadOnlyCheck : public Observer {
  void region_accessed(const Region& region, u64 address, std::optional<int> lane,
                       Use use) override {
    if (use == Use::read || !region.read_only) return;
    found(read_only_check,
          fmt::format("write to byte {} of {}, which is read-only", address - region.address,
                      region.name),
          lane, address, true);
  }
};

/// Counts lanes.
class ClippedLoadCounter : public Observer {
  void workgroup_starts(Waves /*waves*/) override { counts_.clear(); }

  void load_clipped(const Wave& wave, const Instruction& in, u64 base, LaneMask lanes) override {
    const Region* region = wave.shared.launch.memory.find(base);
    if (region != nullptr)
      add_clipped_loads({region->name, in.pc, u64(std::popcount(lanes))}, counts_);
  }

  void report(Observed& observed) override { observed.clipped = std::move(counts_); }

  std::vector<ClippedLoads> counts_;
};

}  // namespace

const Check lds_range_check{"lds-range", "lds-range", Check::Harm::crash, make<LdsRangeCheck>};
const Check read_only_check{"read-only", "read-only", Check::Harm::clobber, make<ReadOnlyCheck>};

void add_clipped_loads(const ClippedLoads& loads, std::vector<ClippedLoads>& all) {
  const auto place = std::ranges::lower_bound(all, loads.region, {}, &ClippedLoads::region);
  if (place == all.end() || place->region != loads.region) {
    all.insert(place, loads);
  } else {
    place->pc = std::min(place->pc, loads.pc);
    place->count += loads.count;
  }
}

std::unique_ptr<Observer> make_clipped_load_counter() {
  return std::make_unique<ClippedLoadCounter>();
}

}  // namespace pa::sim
