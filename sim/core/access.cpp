// Each space has a fast path, for an access that lies wholly in one block of bytes, and an exact
// one that goes lane by lane.
#include "sim/core/access.hpp"

#include <algorithm>

#include "sim/core/fault.hpp"
#include "sim/core/observer.hpp"
#include "sim/core/transfer.hpp"
#include "sim/core/wave.hpp"

namespace pa::sim {
namespace {

/// Loads into `out`, or stores `data` if `out` is null. False, with nothing done, unless every
/// active lane lies in `block`.
template <class Address>
bool transfer_within(const Access<Address>& access, std::span<std::byte> block, Address origin,
                     const Reg* data, Reg* out) {
  // Only global blocks start anywhere but 0, and saying so spares the others a subtraction a lane.
  const Window<Address> window(access, block, sizeof(Address) == 8 ? origin : 0);
  if (!window.holds()) return false;
  if (out != nullptr) {
    window.load(out);
  } else {
    window.store(data);
  }
  return true;
}

template <class Address>
bool try_fast(const Wave& wave, const Access<Address>& access, std::span<std::byte> block,
              Address origin, const Reg* data, Reg* out) {
  return tuned<transfer_within<Address>>[wave.isa](access, block, origin, data, out);
}

void move_bytes(std::byte* memory, std::byte* value, u64 size, Use use) {
  if (use == Use::read) {
    std::memcpy(value, memory, size);
  } else {
    std::memcpy(memory, value, size);
  }
}

/// The exact path. `move(lane, address, value, use)` moves one lane's bytes.
template <class Address, class Move>
void transfer_by_lane(const Access<Address>& access, const Reg* data, Reg* out, Move move) {
  for_lanes_in(access.lanes, [&](int lane) {
    LaneData value = out != nullptr ? LaneData{} : LaneData::from(data, lane, access.size);
    move(lane, access.address[lane], value.bytes(), out != nullptr ? Use::read : Use::write);
    if (out != nullptr) value.to(out, lane, access.size);
  });
}

template <class Address, class Move>
void update_by_lane(const Access<Address>& access, const Atomic& atomic, Reg* out, Move move) {
  for_lanes_in(access.lanes, [&](int lane) {
    if (access.address[lane] % access.size != 0) unsupported("a misaligned atomic");
    LaneData found;
    move(lane, access.address[lane], found.bytes(), Use::read);
    const u64 result =
        atomic.combine(found.value(), LaneData::from(atomic.data, lane, access.size).value(),
                       LaneData::from(atomic.second, lane, access.size).value());
    LaneData written{{field(result, 31, 0), field(result, 63, 32)}};
    move(lane, access.address[lane], written.bytes(), Use::write);
    found.to(out, lane, access.size);
  });
}

}  // namespace

namespace global {
namespace {

void announce(const Wave& wave, const Region& region, u64 address, std::optional<int> lane,
              Use use) {
  for (Observer* observer : wave.shared.observers) {
    observer->region_accessed(region, address, lane, use);
  }
}

void announce_write(const Wave& wave, const GlobalAccess& access) {
  for (Observer* observer : wave.shared.observers) observer->global_written(wave, access);
}

bool is_forgiven(const Wave& wave, u64 address) {
  return std::ranges::any_of(wave.shared.observers,
                             [&](Observer* observer) { return observer->forgives(address); });
}

/// It accesses memory, and so has not jumped.
const Instruction& running_instruction(const Wave& wave) { return *(wave.next - 1); }

void will_read(const Wave& wave, const Region& region, Hull bytes) {
  GlobalView& view = *wave.shared.global;
  if (is_coherent_load(running_instruction(wave)) && !region.read_only) view.synchronise();
  view.will_read(region, bytes);
}

/// Without what differs from lane to lane.
Store store_by(const Wave& wave, const Region& region, u64 size) {
  return {.region = &region,
          .pc = running_instruction(wave).pc,
          .size = static_cast<u8>(size),
          .wave = static_cast<u8>(wave.index),
          .is_ordered = wave.shared.global->is_synchronised()};
}

/// Moves `size` bytes, which may span regions that touch. `purpose` is what the instruction does.
void move(const Wave& wave, std::optional<int> lane, u64 address, std::byte* value, u64 size,
          Use use, Use purpose) {
  while (size != 0) {
    const Region* region = wave.shared.launch.memory.find(address);
    if (region == nullptr) {
      if (!is_forgiven(wave, address))
        throw Fault{Stop::Kind::memory_fault, "", lane, address, purpose != Use::read};
      if (use == Use::read) *value = std::byte{0};
      ++address;
      ++value;
      --size;
      continue;
    }
    announce(wave, *region, address, lane, purpose);
    const std::span<std::byte> rest = region->bytes.subspan(address - region->address);
    const u64 part = std::min<u64>(size, rest.size());
    if (use == Use::read) {
      will_read(wave, *region, {address, address + part});
      std::memcpy(value, rest.data(), part);
    } else {
      Store store = store_by(wave, *region, part);
      store.address = address;
      std::memcpy(store.bytes.data(), value, part);
      wave.shared.global->store(store);
    }
    address += part;
    value += part;
    size -= part;
  }
}

void move_by_lane(Wave& wave, const GlobalAccess& access, const Reg* data, Reg* out) {
  transfer_by_lane(access, data, out, [&](int lane, u64 address, std::byte* value, Use use) {
    move(wave, lane, address, value, access.size, use, use);
  });
}

/// What the lanes of a load read in `region`, or more. Nothing should write an input, and only a
/// workgroup that runs ahead needs to know.
Hull hull_of(const Wave& wave, const GlobalAccess& access, const Region& region) {
  if (region.read_only || !wave.shared.global->runs_ahead())
    return {region.address, region.address + region.bytes.size()};
  Hull hull;
  for_lanes_in(access.lanes, [&](int lane) {
    hull.add({access.address[lane], access.address[lane] + access.size});
  });
  return hull;
}

}  // namespace

void load(Wave& wave, const GlobalAccess& access, Reg* out) {
  if (access.lanes == 0) return;
  const int first = std::countr_zero(access.lanes);
  if (const Region* region = wave.shared.launch.memory.find(access.address[first])) {
    announce(wave, *region, access.address[first], first, Use::read);
    will_read(wave, *region, hull_of(wave, access, *region));
    if (try_fast(wave, access, region->bytes, region->address, nullptr, out)) return;
  }
  move_by_lane(wave, access, nullptr, out);
}

void store(Wave& wave, const GlobalAccess& access, const Reg* data) {
  if (access.lanes == 0) return;
  announce_write(wave, access);
  const int first = std::countr_zero(access.lanes);
  const Region* region = wave.shared.launch.memory.find(access.address[first]);
  if (region == nullptr || !Window<u64>(access, region->bytes, region->address).holds())
    return move_by_lane(wave, access, data, nullptr);
  announce(wave, *region, access.address[first], first, Use::write);
  Store store = store_by(wave, *region, access.size);
  for_lanes_in(access.lanes, [&](int lane) {
    store.address = access.address[lane];
    for (u32 i = 0; i * 4 < access.size; ++i) std::memcpy(&store.bytes[i * 4], &data[i][lane], 4);
    wave.shared.global->store(store);
  });
}

void update(Wave& wave, const GlobalAccess& access, const Atomic& atomic, Reg* out) {
  if (access.lanes == 0) return;
  announce_write(wave, access);
  // Atomics take effect in the order of workgroups, so sums and tickets come out the same at any
  // thread count.
  wave.shared.global->catch_up();
  wave.shared.global->synchronise();
  wave.shared.polled = true;
  const KeepDenormals keep(wave.mode.f32_denormals());
  update_by_lane(access, atomic, out, [&](int lane, u64 address, std::byte* value, Use use) {
    move(wave, lane, address, value, access.size, use, Use::atomic);
  });
}

void load_scalars(Wave& wave, u64 address, int count, u32* out) {
  move(wave, std::nullopt, address, reinterpret_cast<std::byte*>(out), count * sizeof(u32),
       Use::read, Use::read);
}

}  // namespace global

namespace lds {
namespace {

void announce(const Wave& wave, const LocalAccess& access, Use use) {
  for (Observer* observer : wave.shared.observers) observer->lds_accessed(wave, access, use);
}

auto mover(Wave& wave, u32 size) {
  return [&memory = wave.shared.lds, size](int /*lane*/, u64 address, std::byte* value, Use use) {
    const u32 piece = std::min(size, 4U);
    for (u32 done = 0; done < size && address + done + piece <= memory.size(); done += piece) {
      move_bytes(&memory[address + done], value + done, piece, use);
    }
  };
}

void transfer(Wave& wave, const LocalAccess& access, const Reg* data, Reg* out) {
  if (!try_fast(wave, access, wave.shared.lds, 0U, data, out)) {
    transfer_by_lane(access, data, out, mover(wave, access.size));
  }
  announce(wave, access, out != nullptr ? Use::read : Use::write);
}

}  // namespace

void load(Wave& wave, const LocalAccess& access, Reg* out) { transfer(wave, access, nullptr, out); }

void store(Wave& wave, const LocalAccess& access, const Reg* data) {
  transfer(wave, access, data, nullptr);
}

void update(Wave& wave, const LocalAccess& access, const Atomic& atomic, Reg* out) {
  const KeepDenormals keep(access.size == 8 ? wave.mode.f32_denormals() : Denormals::keep);
  update_by_lane(access, atomic, out, mover(wave, access.size));
  announce(wave, access, Use::atomic);
}

}  // namespace lds

namespace scratch {
namespace {

void transfer(Wave& wave, const LocalAccess& access, const Reg* data, Reg* out) {
  const u32 limit = wave.shared.launch.scratch_size;
  LocalAccess in_wave(access.lanes, access.size);
  for_each_lane([&](int lane) { in_wave.address[lane] = lane * limit + access.address[lane]; });
  for_lanes_in(access.lanes, [&](int lane) {
    if (u64{access.address[lane]} + access.size <= limit) return;
    throw Fault{Stop::Kind::unsupported,
                fmt::format("the simulator does not model scratch memory at offset {}, outside the "
                            "lane's {} bytes",
                            access.address[lane], limit),
                lane};
  });
  try_fast(wave, in_wave, wave.scratch, 0U, data, out);
}

}  // namespace

void load(Wave& wave, const LocalAccess& access, Reg* out) { transfer(wave, access, nullptr, out); }

void store(Wave& wave, const LocalAccess& access, const Reg* data) {
  transfer(wave, access, data, nullptr);
}

}  // namespace scratch
}  // namespace pa::sim
