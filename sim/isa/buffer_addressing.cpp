// MUBUF addresses and their range check. The check comes first: what it clips touches no memory, so
// it is no fault. A clipped load gives zeros and a clipped store is dropped, dword by dword.
//
// The rules are the manual's, as AMD's own emulator corrected them against gfx950 hardware
// (ROCm/rocm-systems, pull request 10928): SOFFSET counts toward the limit, only the vector offset
// plus the immediate wraps at 32 bits, and IDXEN on a strided buffer checks the index and nothing
// else, so such an access may run past its stride.
#include "sim/core/fault.hpp"
#include "sim/core/observer.hpp"
#include "sim/isa/addressing.hpp"
#include "sim/isa/buffer_resource.hpp"

namespace pa::sim {
namespace {

struct BufferAccess {
  explicit BufferAccess(LaneMask lanes, u32 size) : whole(lanes, size) {}

  /// The active lanes whose first `size` bytes are in range.
  LaneMask lanes_with_room(u32 size) const {
    Reg flags;
    for_each_lane([&](int lane) { flags[lane] = ones_if(room[lane] >= size); });
    return collect(flags) & whole.lanes;
  }

  /// Calls `move(access, index of its first dword)` for what is in range.
  template <class Move>
  void for_parts_in_range(Move move) const {
    if (clipped == 0) return move(whole, 0);
    const u32 size = std::min(whole.size, 4U);
    for (u32 at = 0; at < whole.size; at += 4) {
      GlobalAccess part(lanes_with_room(at + size), size);
      for_each_lane([&](int lane) { part.address[lane] = whole.address[lane] + at; });
      move(part, at / 4);
    }
  }

  GlobalAccess whole;
  Reg room;              ///< The bytes from each lane's address to the limit.
  LaneMask clipped = 0;  ///< The lanes with too little.
  u64 base = 0;
};

void form_addresses(const Wave& wave, const Instruction& in, BufferAccess& access) {
  const BufferResource buffer(wave, in.src[2].low.code);
  if (buffer.swizzled || buffer.adds_thread_id) unsupported("a swizzled or per-thread buffer");
  if (buffer.data_format == 0 && buffer.records != 0) unsupported("a buffer with no DATA_FORMAT");

  const bool idxen = bit(in.bits, 13);
  const Reg& index = wave.v[in.src[0].low.index()];
  const Reg& vector_offset = wave.v[in.src[0].low.index() + (idxen ? 1 : 0)];
  const u32 offen = ones_if(bit(in.bits, 12));
  const u32 immediate = in.immediate;
  const u32 scalar_offset = wave.scalar(in.src[2].high);
  const u32 limit = buffer.records - std::min(buffer.records, scalar_offset);
  for_each_lane([&](int lane) {
    const u32 offset = (vector_offset[lane] & offen) + immediate;
    access.whole.address[lane] = buffer.base + scalar_offset + offset;
    access.room[lane] = blend(ones_if(offset < limit), limit - offset, 0);
  });
  if (idxen && buffer.stride != 0) {
    for_each_lane([&](int lane) {
      access.whole.address[lane] += u64{index[lane]} * buffer.stride;
      access.room[lane] = ones_if(index[lane] < buffer.records);
    });
  }
  access.clipped = access.whole.lanes & ~access.lanes_with_room(access.whole.size);
  access.base = buffer.base;
}

BufferAccess buffer_access(const Wave& wave, const Instruction& in, u32 size) {
  BufferAccess access(wave.exec(), size);
  if (wave.exec() != 0) tuned<form_addresses>[wave.isa](wave, in, access);
  return access;
}

void clear(LaneMask lanes, u32 size, Reg* out) {
  for (u32 i = 0; i * 4 < size; ++i) copy_lanes(lanes, Reg{}, out[i]);
}

void load(Wave& wave, const Instruction& in, u32 size, Reg* out) {
  const BufferAccess access = buffer_access(wave, in, size);
  if (access.clipped != 0) {
    clear(access.clipped, size, out);
    for (Observer* observer : wave.shared.observers) {
      observer->load_clipped(wave, in, access.base, access.clipped);
    }
  }
  access.for_parts_in_range(
      [&](const GlobalAccess& part, u32 at) { global::load(wave, part, out + at); });
}

void store(Wave& wave, const Instruction& in, u32 size, const Reg* data) {
  buffer_access(wave, in, size).for_parts_in_range([&](const GlobalAccess& part, u32 at) {
    global::store(wave, part, data + at);
  });
}

/// An atomic is in range as a whole or not at all.
void update(Wave& wave, const Instruction& in, u32 size, const Atomic& atomic, Reg* out) {
  BufferAccess access = buffer_access(wave, in, size);
  access.whole.lanes &= ~access.clipped;
  global::update(wave, access.whole, atomic, out);
  clear(access.clipped, size, out);
}

}  // namespace

constinit const Addressing buffer_addressing{load, store, update};

}  // namespace pa::sim
