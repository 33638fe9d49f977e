// One value for each lane of a wave, and the loops over them that the compiler vectorises.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace pa::sim {

// The manual's names for its data types.
using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f32 = float;
using f64 = double;

constexpr int wave_size = 64;

using LaneMask = u64;
constexpr LaneMask all_lanes = ~LaneMask{0};

template <class T>
struct alignas(64) Lanes : std::array<T, wave_size> {};

/// A vector register.
using Reg = Lanes<u32>;

/// Bits `high` down to `low` of `value`, as the manual writes them: value[high:low].
constexpr u32 field(u64 value, int high, int low) {
  return static_cast<u32>(value >> low & ((u64{2} << (high - low)) - 1));
}

constexpr bool bit(u64 value, int index) { return (value >> index & 1) != 0; }

constexpr i32 sign_extend(u32 value, int bits) {
  return static_cast<i32>(value << (32 - bits)) >> (32 - bits);
}

constexpr u64 join_words(u32 low, u32 high) { return u64{high} << 32 | low; }

constexpr u32 ones_if(bool condition) { return 0U - static_cast<u32>(condition); }

/// The bits of `yes` where `mask` is set, and of `no` elsewhere.
constexpr u32 blend(u32 mask, u32 yes, u32 no) { return (yes & mask) | (no & ~mask); }

/// Calls `body(lane)` for all 64 lanes at once: no lane may read what another writes.
template <class Body>
void for_each_lane(Body body) {
#pragma omp simd
  for (int lane = 0; lane < wave_size; ++lane) body(lane);
}

/// Calls `body(lane)` for the lanes of `mask`, lowest first.
template <class Body>
void for_lanes_in(LaneMask mask, Body body) {
  for (; mask != 0; mask &= mask - 1) body(std::countr_zero(mask));
}

/// Each lane's bit within its half of a mask.
inline constexpr Reg lane_bits = [] {
  Reg bits{};
  for (int lane = 0; lane < wave_size; ++lane) bits[lane] = 1U << lane % 32;
  return bits;
}();

/// Sets `flags` to all ones in the lanes of `mask`, and to zero elsewhere.
inline void spread(LaneMask mask, Reg& flags) {
  const u32 low = field(mask, 31, 0);
  const u32 high = field(mask, 63, 32);
#pragma omp simd
  for (int lane = 0; lane < 32; ++lane) {
    flags[lane] = ones_if((low & lane_bits[lane]) != 0);
    flags[lane + 32] = ones_if((high & lane_bits[lane]) != 0);
  }
}

/// The inverse of spread().
inline LaneMask collect(const Reg& flags) {
  u32 low = 0;
  u32 high = 0;
  for (int lane = 0; lane < 32; ++lane) {
    low |= flags[lane] & lane_bits[lane];
    high |= flags[lane + 32] & lane_bits[lane];
  }
  return join_words(low, high);
}

/// Copies the lanes of `mask`.
inline void copy_lanes(LaneMask mask, const Reg& from, Reg& to) {
  if (mask == all_lanes) {
    for_each_lane([&](int lane) { to[lane] = from[lane]; });
    return;
  }
  Reg flags;
  spread(mask, flags);
  for_each_lane([&](int lane) { to[lane] = blend(flags[lane], from[lane], to[lane]); });
}

}  // namespace pa::sim
