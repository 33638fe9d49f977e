// Two waves touch the same LDS byte with no barrier between them, and the order matters.
//
// It does not matter when both read, when both are atomics, or when a write stores the value that
// an earlier write left there: waves often all store the same thing. A read beside an atomic passes
// too, since an atomic load, as at the top of a compare-and-swap loop, is a plain read here.
#include <vector>

#include "sim/checks/observers.hpp"
#include "sim/core/fault.hpp"

namespace pa::sim {
namespace {

class LdsRaceCheck : public Observer {
  /// Sets of waves, one bit each, that used a byte since the last barrier.
  struct Byte {
    u64 interval = 0;
    u16 readers = 0;
    u16 writers = 0;    ///< Those that changed it,
    u16 rewriters = 0;  ///< and those that stored what it held.
    u16 updaters = 0;
    std::optional<std::byte> value;
  };

  void workgroup_starts(Waves waves) override {
    bytes_.resize(waves.front()->shared.lds.size());
    first_interval_ = ++interval_;
  }

  void barrier_released() override { ++interval_; }

  void lds_accessed(const Wave& wave, const LocalAccess& access, Use use) override {
    for_lanes_in(access.lanes, [&](int lane) {
      const u64 end = std::min<u64>(u64{access.address[lane]} + access.size, bytes_.size());
      for (u64 address = access.address[lane]; address < end; ++address)
        touch(wave, lane, address, use);
    });
  }

  void touch(const Wave& wave, int lane, u64 address, Use use) {
    Byte& byte = bytes_[address];
    if (byte.interval != interval_) {
      byte = {.interval = interval_,
              .value = byte.interval >= first_interval_ ? byte.value : std::nullopt};
    }
    const auto self = static_cast<u16>(1U << wave.index);
    const std::byte now = wave.shared.lds[address];
    const bool changes = use == Use::atomic || (use == Use::write && byte.value != now);

    const auto conflict = [&](u16 waves, const char* deed) {
      if ((waves & ~self) == 0) return;
      found(lds_race_check,
            fmt::format("{} LDS byte {}, which wave {} {} with no barrier between",
                        use == Use::read ? "read of" : "write to", address,
                        std::countr_zero(static_cast<u16>(waves & ~self)), deed),
            lane, address, use != Use::read);
    };
    // A wave that has stored the value itself reads the same whichever store came last.
    const bool stored_it = ((byte.writers | byte.rewriters) & self) != 0;
    if (changes || (use == Use::read && !stored_it)) conflict(byte.writers, "wrote");
    if (use == Use::write) conflict(byte.updaters, "updated");
    if (changes) conflict(byte.rewriters, "wrote");
    if (changes && use == Use::write) conflict(byte.readers, "read");

    if (use == Use::read) {
      byte.readers |= self;
    } else if (use == Use::atomic) {
      byte.updaters |= self;
    } else if (changes) {
      byte.writers |= self;
    } else {
      byte.rewriters |= self;
    }
    if (use != Use::read) byte.value = now;
  }

  std::vector<Byte> bytes_;
  u64 interval_ = 0;  ///< Counts barriers and workgroups, so that neither must clear `bytes_`.
  u64 first_interval_ = 0;  ///< Of this workgroup.
};

}  // namespace

const Check lds_race_check{"lds-races", "lds-race", Check::Harm::race, make<LdsRaceCheck>};

}  // namespace pa::sim
