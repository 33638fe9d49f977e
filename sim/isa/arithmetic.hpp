// Integer and bit operations that several tables share. None has undefined behaviour for any input.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include "sim/isa/types.hpp"

namespace pa::sim {

template <class T>
constexpr int bits_in = 8 * sizeof(T);

/// What T computes in: integers wrap around in an unsigned type, and halves widen.
template <class T>
using Arithmetic =
    std::conditional_t<std::is_integral_v<T>, std::conditional_t<sizeof(T) == 8, u64, u32>,
                       std::conditional_t<sizeof(T) == 8, f64, f32>>;

template <class T>
T identity(T a) {
  return a;
}

template <class T>
T add(T a, T b) {
  return static_cast<T>(Arithmetic<T>(a) + Arithmetic<T>(b));
}

template <class T>
T sub(T a, T b) {
  return static_cast<T>(Arithmetic<T>(a) - Arithmetic<T>(b));
}

template <class T>
T mul(T a, T b) {
  return static_cast<T>(Arithmetic<T>(a) * Arithmetic<T>(b));
}

/// Not fused: the product is rounded, or wraps, first.
template <class T>
T mad(T a, T b, T c) {
  return add(mul(a, b), c);
}

template <class T>
T mul_hi(T a, T b) {
  using Wide = std::conditional_t<std::is_signed_v<T>, i64, u64>;
  return static_cast<T>(Wide{a} * Wide{b} >> 32);
}

constexpr u32 u24(u32 value) { return value & 0xffffff; }
constexpr i32 i24(u32 value) { return sign_extend(value, 24); }

template <class T>
T saturate(i64 value) {
  return static_cast<T>(
      std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

template <class T>
T add_saturating(T a, T b) {
  return saturate<T>(i64{a} + b);
}

template <class T>
T sub_saturating(T a, T b) {
  return saturate<T>(i64{a} - b);
}

template <class T>
T mad_saturating(T a, T b, T c) {
  return saturate<T>(i64{a} * b + c);
}

inline Carrying<u32> add_with_carry(u32 a, u32 b, bool carry) {
  const u32 sum = a + b + (carry ? 1 : 0);
  return {sum, static_cast<i32>((a & b) | ((a | b) & ~sum)) < 0};
}

inline Carrying<u32> sub_with_borrow(u32 a, u32 b, bool borrow) {
  const u32 difference = a - b - (borrow ? 1 : 0);
  return {difference, static_cast<i32>((~a & b) | ((~a | b) & difference)) < 0};
}

template <auto Function, class Result, class A, class B, class... Others>
constexpr auto make_reversed(Signature<Result, A, B, Others...> /*signature*/) {
  return [](B b, A a, Others... others) { return Function(a, b, others...); };
}

/// `Function` with its first two operands swapped, for the "rev" opcodes.
template <auto Function>
constexpr auto reversed = make_reversed<Function>(signature_of(Function));

template <class T, class Count = u32>
T shift_left(T value, Count count) {
  return static_cast<T>(Arithmetic<T>(value) << (count & (bits_in<T> - 1)));
}

/// Arithmetic for a signed T.
template <class T, class Count = u32>
T shift_right(T value, Count count) {
  return static_cast<T>(value >> (count & (bits_in<T> - 1)));
}

template <class T>
T bit_and(T a, T b) {
  return a & b;
}

template <class T>
T bit_or(T a, T b) {
  return a | b;
}

template <class T>
T bit_xor(T a, T b) {
  return a ^ b;
}

template <class T>
T bit_not(T a) {
  return ~a;
}

template <class T>
T and_not(T a, T b) {
  return a & ~b;
}

template <class T>
T or_not(T a, T b) {
  return a | ~b;
}

template <class T>
T nand(T a, T b) {
  return ~(a & b);
}

template <class T>
T nor(T a, T b) {
  return ~(a | b);
}

template <class T>
T xnor(T a, T b) {
  return ~(a ^ b);
}

/// `width` ones, from bit `offset` up.
template <class T>
T bit_mask(u32 width, u32 offset) {
  return shift_left<T>(shift_left<T>(1, width) - 1, offset);
}

/// `width` bits from bit `offset`, sign-extended for a signed T.
template <class T>
T extract_bits(T value, u32 offset, u32 width) {
  const u32 spare = bits_in<T> - std::min<u32>(width, bits_in<T>);
  const T extracted = shift_right(shift_left(shift_right(value, offset), spare), spare);
  return width == 0 ? 0 : extracted;
}

template <class T>
T reverse_bits(T value) {
  T result = 0;
  for (int i = 0; i < bits_in<T>; ++i) result = result << 1 | (value >> i & 1);
  return result;
}

/// The position of the lowest one, or -1.
template <class T>
i32 first_one_from_low(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}

/// How many bits lie above the highest one, or for a signed T above the highest that differs from
/// the sign; or -1.
template <class T>
i32 first_one_from_high(T value) {
  auto pattern = bits_of(value);
  if (std::is_signed_v<T> && bit(pattern, bits_in<T> - 1)) pattern = ~pattern;
  return pattern == 0 ? -1 : std::countl_zero(pattern);
}

/// For floats, a NaN loses to a number, and -0 is less than +0.
template <class T>
T min_of(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return a < b ? a : b;
  } else {
    const Arithmetic<T> x = a;
    const Arithmetic<T> y = b;
    const auto tie = std::bit_cast<Arithmetic<T>>(bits_of(x) | bits_of(y));
    return x == y ? tie : ((x < y) | std::isnan(y)) ? x : y;
  }
}

template <class T>
T max_of(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return a > b ? a : b;
  } else {
    const Arithmetic<T> x = a;
    const Arithmetic<T> y = b;
    const auto tie = std::bit_cast<Arithmetic<T>>(bits_of(x) & bits_of(y));
    return x == y ? tie : ((x > y) | std::isnan(y)) ? x : y;
  }
}

template <class T>
T min3(T a, T b, T c) {
  return min_of(min_of(a, b), c);
}

template <class T>
T max3(T a, T b, T c) {
  return max_of(max_of(a, b), c);
}

template <class T>
T med3(T a, T b, T c) {
  if constexpr (!std::is_integral_v<T>) {
    if (std::isnan(+a) || std::isnan(+b) || std::isnan(+c)) return min3(a, b, c);
  }
  return max_of(min_of(a, b), min_of(max_of(a, b), c));
}

/// The outcomes of a comparison that make it true. The low bits of VOPC opcodes are these.
enum Relation : u8 {
  lt = 1,
  eq = 2,
  gt = 4,
  unordered = 8,
  le = lt | eq,
  lg = lt | gt,
  ge = gt | eq,
};

template <class T, int Outcomes>
bool compare(T a, T b) {
  if constexpr ((Outcomes & unordered) != 0) return !compare<T, ~Outcomes & 7>(a, b);
  if constexpr (Outcomes == le) return a <= b;
  if constexpr (Outcomes == ge) return a >= b;
  return ((Outcomes & lt) != 0 && a < b) | ((Outcomes & eq) != 0 && a == b) |
         ((Outcomes & gt) != 0 && a > b);
}

/// The sum of `sum` and the products of the Bits-wide elements of `a` and `b`, exact.
template <class T, int Bits>
i64 dot_product(T a, T b, T sum) {
  i64 result = sum;
  for (u32 at = 0; at < 32; at += Bits) {
    result += i64{extract_bits(a, at, Bits)} * extract_bits(b, at, Bits);
  }
  return result;
}

template <class T, int Bits>
T dot(T a, T b, T sum) {
  return static_cast<T>(dot_product<T, Bits>(a, b, sum));
}

template <class T, int Bits>
T dot_saturating(T a, T b, T sum) {
  return saturate<T>(dot_product<T, Bits>(a, b, sum));
}

}  // namespace pa::sim
