// Conversions of 8-bit floats. gfx942 and gfx950 keep different formats behind the same opcodes.
#pragma once

#include "sim/isa/floating.hpp"

namespace pa::sim {

using Fp8Gfx942 = Fp8E4M3Fnuz;
using Bf8Gfx942 = Fp8E5M2Fnuz;
using Fp8Gfx950 = Fp8E4M3;
using Bf8Gfx950 = Fp8E5M2;

template <class Format>
f32 widen(u8 code) {
  return Format::decode(code);
}

template <class Format>
Pair<f32> widen_two(u16 codes) {
  return {Format::decode(codes & 0xffU), Format::decode(u32{codes} >> 8)};
}

template <class Format>
u16 narrow_two(f32 a, f32 b) {
  return static_cast<u16>(narrow<Format>(a) | narrow<Format>(b) << 8);
}

/// The v_cvt_scalef32 instructions take only the exponent of their scale.
inline i32 scale_exponent(f32 scale) {
  return static_cast<i32>(field(bits_of(scale), 30, 23)) - 127;
}

/// `value` times 2^(`direction` x the scale's exponent). The largest exponent means NaN.
inline f32 rescale(f32 value, f32 scale, int direction) {
  if (!std::isfinite(scale)) return std::numeric_limits<f32>::quiet_NaN();
  return load_exponent(value, direction * scale_exponent(scale));
}

template <class Format, class To>
To widen_scaled(u8 code, f32 scale) {
  return rescale(widen<Format>(code), scale, 1);
}

template <class Format, class To>
Pair<To> widen_two_scaled(u16 codes, f32 scale) {
  const auto [low, high] = widen_two<Format>(codes);
  return {rescale(low, scale, 1), rescale(high, scale, 1)};
}

template <class Format>
u16 narrow_two_scaled(f32 a, f32 b, f32 scale) {
  return narrow_two<Format>(rescale(a, scale, -1), rescale(b, scale, -1));
}

template <class Format, class From>
u16 narrow_pair_scaled(Pair<From> pair, f32 scale) {
  return narrow_two_scaled<Format>(pair.low, pair.high, scale);
}

}  // namespace pa::sim
