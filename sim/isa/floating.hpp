// Floating-point operations that several tables share. Where hardware approximates, within 1 ULP,
// so do these, and its last bit may differ.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "sim/isa/arithmetic.hpp"

namespace pa::sim {

template <class T>
T fused_mad(T a, T b, T c) {
  if constexpr (std::is_same_v<T, f16>) {
    return f16::nearest(f64{a} * f64{b} + f64{c});
  } else {
    return std::fma(a, b, c);
  }
}

template <class T>
f32 dot2(Pair<T> a, Pair<T> b, f32 sum) {
  return static_cast<f32>(f64{a.low} * f64{b.low} + f64{a.high} * f64{b.high} + sum);
}

/// A denormal becomes zero, as in the f32 transcendentals whatever the mode.
inline f32 flushed(f32 value) {
  const u32 bits = bits_of(value);
  return from_words<f32>(blend(ones_if((bits & 0x7f800000) == 0), bits & 0x80000000, bits));
}

/// 2 to the power of `x`, in plain arithmetic: it vectorises, and gives the same bits everywhere.
inline f32 exp2_of(f32 x) {
  constexpr f32 integer_grid = 0x1.8p23F;  // Adding it rounds to an integer in the low bits.
  const f32 shifted = x + integer_grid;
  const f32 fraction = x - (shifted - integer_grid);
  // Taylor's series of e^(f ln 2), which has converged for f32 in -1/2 <= f <= 1/2.
  f32 sum = 1.5252734e-5F;
  sum = sum * fraction + 1.5403530e-4F;
  sum = sum * fraction + 1.3333558e-3F;
  sum = sum * fraction + 9.6181291e-3F;
  sum = sum * fraction + 5.5504109e-2F;
  sum = sum * fraction + 2.4022651e-1F;
  sum = sum * fraction + std::numbers::ln2_v<f32>;
  sum = sum * fraction + 1;
  u32 result = bits_of(sum) + (bits_of(shifted) << 23);
  result = blend(ones_if(x < -126), 0, result);
  result = blend(ones_if(x >= 128), bits_of(std::numeric_limits<f32>::infinity()), result);
  return from_words<f32>(blend(ones_if(std::isnan(x)), bits_of(x) | 0x400000, result));
}

inline f32 log2_of(f32 x) { return static_cast<f32>(std::log2(f64{flushed(x)})); }
inline f32 reciprocal(f32 x) { return flushed(1 / flushed(x)); }
inline f32 square_root(f32 x) { return std::sqrt(flushed(x)); }
inline f32 reciprocal_root(f32 x) { return static_cast<f32>(1 / std::sqrt(f64{flushed(x)})); }

/// The argument counts whole turns.
inline f32 sine(f32 turns) {
  const f64 angle = std::remainder(f64{turns}, 1);
  const f64 folded = std::abs(angle) > 0.25 ? std::copysign(0.5, angle) - angle : angle;
  return static_cast<f32>(std::sin(2 * std::numbers::pi * folded));
}

inline f32 cosine(f32 turns) {
  const f64 angle = std::abs(std::remainder(f64{turns}, 1));
  return static_cast<f32>(std::sin(2 * std::numbers::pi * (0.25 - angle)));
}

template <f32 (*Function)(f32)>
f16 in_half(f16 x) {
  return Function(x);
}

template <class T>
T floor_of(T x) {
  return std::floor(+x);
}

template <class T>
T ceil_of(T x) {
  return std::ceil(+x);
}

template <class T>
T trunc_of(T x) {
  return std::trunc(+x);
}

template <class T>
T round_to_even(T x) {
  return std::nearbyint(+x);
}

/// Stays below 1, even for a tiny negative `x`.
template <class T>
T fraction_of(T x) {
  const T fraction = x - std::floor(+x);
  const u64 below_one = bits_of(T(1.0F)) - 1;
  return fraction >= 1 ? from_words<T>(field(below_one, 31, 0), field(below_one, 63, 32))
                       : fraction;
}

template <class T>
T frexp_mantissa(T x) {
  int exponent = 0;
  return std::frexp(+x, &exponent);
}

template <class T, class Exponent>
Exponent frexp_exponent(T x) {
  int exponent = 0;
  if (std::isfinite(+x)) std::frexp(+x, &exponent);
  return static_cast<Exponent>(exponent);
}

template <class T, class Exponent>
T load_exponent(T x, Exponent exponent) {
  if constexpr (std::is_same_v<T, f64>) {
    return std::ldexp(x, exponent);
  } else {
    // In f64 the product is exact, so it is rounded once, and flushed as the mode says.
    const auto power = static_cast<u64>(std::clamp<i32>(exponent, -300, 300) + 1023) << 52;
    return static_cast<f32>(f64{x} * std::bit_cast<f64>(power));
  }
}

/// To an integer: truncates, saturates, and gives 0 for NaN. To a float: rounds to nearest even.
template <class To, class From>
To convert(From from) {
  if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    const Arithmetic<From> x = from;
    const bool too_low = x <= static_cast<decltype(x)>(Limits::min());
    const bool too_high = x >= static_cast<decltype(x)>(Limits::max());
    const auto in_range = static_cast<To>((too_low | too_high | std::isnan(x)) ? 0 : x);
    return too_high ? Limits::max() : too_low ? Limits::min() : in_range;
  } else {
    return static_cast<Arithmetic<To>>(from);
  }
}

template <class To, class From>
Pair<To> convert_two(From a, From b) {
  return {convert<To>(a), convert<To>(b)};
}

/// IEEE 754's minimum or maximum, of three: any NaN wins.
template <class T, T (*Pick)(T, T, T)>
T propagating_nan(T a, T b, T c) {
  return std::isnan(+a) || std::isnan(+b) || std::isnan(+c) ? T(a + b + c) : Pick(a, b, c);
}

}  // namespace pa::sim
