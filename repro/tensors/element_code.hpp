// The types of a tensor's elements, and one value's bits in each. GPU code includes this too.
#pragma once

#include <bit>
#include <cstdint>

#include "support/minifloat.hpp"

namespace pa {

enum class Element { bf16, fp16, fp32, int8, e4m3, e4m3fnuz, e5m2, int32, int64 };

/// Floats from 1.5 * 2^23 up are spaced by 1, so the sum holds the rounded value in its low bits.
[[gnu::always_inline]] constexpr uint32_t int8_code(float value) {
  const auto bits = std::bit_cast<uint32_t>(value + 0x1.8p23F);
  return (bits & 0x7fffffffU) > 0x7f800000U ? 0x80U : bits;
}

/// In its low bits, what encode() stores for the value. Not for int32 or int64.
[[gnu::always_inline]] constexpr uint32_t code_of(Element type, float value) {
  // clang-format off
  switch (type) {
    case Element::bf16:     return Bf16::encode(value);
    case Element::fp16:     return Fp16::encode(value);
    case Element::int8:     return int8_code(value);
    case Element::e4m3:     return Fp8E4M3::encode(value);
    case Element::e4m3fnuz: return Fp8E4M3Fnuz::encode(value);
    case Element::e5m2:     return Fp8E5M2::encode(value);
    default:                return std::bit_cast<uint32_t>(value);
  }
  // clang-format on
}

}  // namespace pa
