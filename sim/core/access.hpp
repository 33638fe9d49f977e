// The one checked path to simulated memory. Handlers work out addresses and hand them over; nothing
// else turns a kernel's address into a pointer.
#pragma once

#include "sim/core/lanes.hpp"

namespace pa::sim {

struct Wave;

enum class Use : u8 { read, write, atomic };

template <class Address>
struct Access {
  Access(LaneMask active, u32 bytes) : lanes(active), size(bytes) {}

  Lanes<Address> address;
  LaneMask lanes;
  u32 size;  ///< Bytes for each lane: 1, 2, 4, 8, 12 or 16.
};

using GlobalAccess = Access<u64>;
using LocalAccess = Access<u32>;

/// What an atomic instruction does to one memory location. `second` is for those with two operands.
struct Atomic {
  u64 (*combine)(u64 memory, u64 data, u64 second);
  const Reg* data;
  const Reg* second;
};

// A load fills the active lanes of one register for each 4 bytes, and zero-extends fewer. An atomic
// does the same with the values that it found. Lanes take effect lowest first.

/// A byte outside every region is a memory fault.
namespace global {
void load(Wave& wave, const GlobalAccess& access, Reg* out);
void store(Wave& wave, const GlobalAccess& access, const Reg* data);
void update(Wave& wave, const GlobalAccess& access, const Atomic& atomic, Reg* out);
void load_scalars(Wave& wave, u64 address, int count, u32* out);
}  // namespace global

/// As on hardware, a dword outside the workgroup's LDS reads as zero and ignores writes.
namespace lds {
void load(Wave& wave, const LocalAccess& access, Reg* out);
void store(Wave& wave, const LocalAccess& access, const Reg* data);
void update(Wave& wave, const LocalAccess& access, const Atomic& atomic, Reg* out);
}  // namespace lds

/// Addresses count from the start of each lane's own memory. Leaving it is unsupported: what lies
/// beyond depends on the runtime and on the other waves.
namespace scratch {
void load(Wave& wave, const LocalAccess& access, Reg* out);
void store(Wave& wave, const LocalAccess& access, const Reg* data);
}  // namespace scratch

}  // namespace pa::sim
