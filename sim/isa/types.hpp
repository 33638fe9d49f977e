// The C++ types in which the tables write operands. A row's signature tells the decoder how wide
// each operand is and which constants and modifiers it takes.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <type_traits>

#include "sim/decode/opcode.hpp"
#include "support/minifloat.hpp"

namespace pa::sim {

/// The code nearest to `value`. When saturating, f16 keeps an infinity and the 8-bit floats do not.
template <class Format>
u32 narrow(f32 value) {
  constexpr u32 infinity = 0x7f800000;
  constexpr u32 largest = std::bit_cast<u32>(Format::largest());
  constexpr u32 last_clamped = Format::bits == 8 ? infinity : infinity - 1;
  const u32 bits = std::bit_cast<u32>(value);
  const u32 magnitude = bits & 0x7fffffff;
  const u32 clamps =
      ones_if(narrow_floats_saturate) & ones_if(magnitude - largest <= last_clamped - largest);
  return Format::encode(std::bit_cast<f32>(blend(clamps & 0x7fffffff, largest, bits)));
}

/// Arithmetic on halves happens in f32, which is wide enough that rounding twice does no harm.
struct Half {
  u16 bits = 0;

  Half() = default;
  Half(f32 value) : bits(static_cast<u16>(narrow<Fp16>(value))) {}
  operator f32() const { return Fp16::decode(bits); }

  /// Rounds once: the step through f32 keeps a sticky bit.
  static Half nearest(f64 value) {
    const auto single = static_cast<f32>(value);
    if (single == value || !std::isfinite(single)) return single;
    const u32 truncated = std::bit_cast<u32>(single) - (std::abs(single) > std::abs(value) ? 1 : 0);
    return std::bit_cast<f32>(truncated | 1);
  }
};

struct BrainFloat {
  u16 bits = 0;

  BrainFloat() = default;
  BrainFloat(f32 value) : bits(static_cast<u16>(Bf16::encode(value))) {}
  operator f32() const { return std::bit_cast<f32>(u32{bits} << 16); }
};

using f16 = Half;
using bf16 = BrainFloat;

/// The two elements of a packed operand.
template <class T>
struct Pair {
  T low;
  T high;
};

/// A source of the v_fma_mix instructions.
struct Mixed {
  f32 value;
};

/// A result, and this lane's bit of the mask that goes to VCC or SDST.
template <class T>
struct Carrying {
  T value;
  bool carry;
};

/// Not an operand: the number of the lane that is being computed.
struct LaneId {
  int value;
};

/// `bool` is a lane's bit of a mask.
template <class T>
inline constexpr Type type_of{std::is_floating_point_v<T> ? Type::floating
                              : std::is_signed_v<T>       ? Type::signed_integer
                                                          : Type::unsigned_integer,
                              8 * sizeof(T)};
template <>
inline constexpr Type type_of<void>{};
template <>
inline constexpr Type type_of<LaneId>{};
template <>
inline constexpr Type type_of<bool>{Type::mask, 64};
template <>
inline constexpr Type type_of<f16>{Type::floating, 16};
template <>
inline constexpr Type type_of<bf16>{Type::brain_float, 16};
template <>
inline constexpr Type type_of<Mixed>{Type::mixed, 32};
template <class T>
inline constexpr Type type_of<Pair<T>>{type_of<T>.kind, type_of<T>.bits, true};
template <class T>
inline constexpr Type type_of<Carrying<T>> = type_of<T>;

/// The value that `low`, and for 64 bits `high`, hold.
template <class T>
T from_words(u32 low, u32 high = 0) {
  if constexpr (type_of<T>.pair) {
    return {from_words<decltype(T::low)>(low), from_words<decltype(T::low)>(high)};
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(join_words(low, high));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(low);
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(low);
  } else {
    T value;
    value.bits = static_cast<u16>(low);
    return value;
  }
}

/// The bits of `value`, zero-extended.
template <class T>
auto bits_of(T value) {
  if constexpr (type_of<T>.pair && sizeof(T) == 8) {
    return join_words(bits_of(value.low), bits_of(value.high));
  } else if constexpr (type_of<T>.pair) {
    return bits_of(value.low) | bits_of(value.high) << 16;
  } else if constexpr (sizeof(T) >= 4) {
    return std::bit_cast<std::conditional_t<sizeof(T) == 8, u64, u32>>(value);
  } else if constexpr (std::is_integral_v<T>) {
    return u32{static_cast<std::make_unsigned_t<T>>(value)};
  } else {
    return u32{value.bits};
  }
}

/// The signature of a function or a lambda, as a null pointer to such a function.
template <class Result, class... Args>
using Signature = Result (*)(Args...);

template <class Result, class... Args>
constexpr Signature<Result, Args...> signature_of(Result (* /*function*/)(Args...)) {
  return nullptr;
}
template <class Result, class Lambda, class... Args>
constexpr Signature<Result, Args...> signature_of(Result (Lambda::* /*call*/)(Args...) const) {
  return nullptr;
}
template <class Lambda>
constexpr auto signature_of(const Lambda& /*lambda*/)
    -> decltype(signature_of(&Lambda::operator())) {
  return nullptr;
}

/// Semantics whose operands have the types of `Result(Args...)`.
template <class Result, class... Args>
constexpr Semantics with_types(Variants<Handler> run,
                               Signature<Result, Args...> /*signature*/ = {}) {
  constexpr std::array<Type, 4> sources{type_of<std::remove_cvref_t<Args>>...};
  const auto width = [](Type type) {
    return static_cast<u8>(type.kind == Type::none ? 0 : type.registers());
  };
  return {.run = run,
          .result = type_of<Result>,
          .sources = {sources[0], sources[1], sources[2]},
          .carries = requires(Result* result) { result->carry; },
          .widths = {width(type_of<Result>),
                     {width(sources[0]), width(sources[1]), width(sources[2])}}};
}

}  // namespace pa::sim
