// Floating-point formats narrower than float. The conversions have no branches, so that loops over
// them vectorise, and they give the same bits on every CPU.
#pragma once

#include <bit>
#include <cstdint>

namespace pa {

/// How a format spends its largest codes.
enum class Specials {
  ieee,  ///< The top exponent holds the infinities and NaNs.
  fn,    ///< No infinity; all ones below the sign is NaN.
  fnuz,  ///< No infinity and no negative zero, whose code is the one NaN.
};

template <int ExponentBits, int MantissaBits, int Bias, Specials Kind>
struct Minifloat {
  static constexpr int bits = 1 + ExponentBits + MantissaBits;
  static constexpr uint32_t sign_bit = 1U << (bits - 1);
  static constexpr uint32_t top_exponent = ((1U << ExponentBits) - 1) << MantissaBits;
  static constexpr uint32_t nan_code = Kind == Specials::fnuz ? sign_bit
                                       : Kind == Specials::fn
                                           ? sign_bit - 1
                                           : top_exponent | 1U << (MantissaBits - 1);
  static constexpr uint32_t max_code = Kind == Specials::fnuz ? sign_bit - 1
                                       : Kind == Specials::fn ? sign_bit - 2
                                                              : top_exponent - 1;

  /// The value of `code`, which must fit in `bits` bits.
  static constexpr float decode(uint32_t code) {
    const uint32_t magnitude = code & (sign_bit - 1);
    const uint32_t normal = (magnitude << shift) + rebias;
    const float subnormal = std::bit_cast<float>(subnormal_grid + magnitude) - grid_origin;
    uint32_t result =
        pick(magnitude < (1U << MantissaBits), std::bit_cast<uint32_t>(subnormal), normal);
    if constexpr (Kind == Specials::ieee) {
      result = pick(magnitude >= top_exponent, (magnitude << shift) | float_infinity, result);
    } else {
      result = pick((Kind == Specials::fn ? magnitude : code) == nan_code, float_nan, result);
    }
    return std::bit_cast<float>(result | (code & sign_bit) << (32 - bits));
  }

  /// The nearest code, ties to even. What rounds past the largest value becomes infinity, or NaN
  /// in a format that has none.
  static constexpr uint32_t encode(float value) {
    const uint32_t sign = std::bit_cast<uint32_t>(value) >> 31 << (bits - 1);
    const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7fffffffU;
    const uint32_t half_to_even = (1U << (shift - 1)) - 1 + (magnitude >> shift & 1);
    const uint32_t normal = (magnitude - rebias + half_to_even) >> shift;
    const uint32_t subnormal =
        std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + grid_origin) - subnormal_grid;
    uint32_t code = pick(magnitude < rebias + (1U << 23), subnormal, normal);
    code = pick(code > max_code, Kind == Specials::ieee ? top_exponent : nan_code, code);
    code = pick(magnitude > float_infinity, nan_code, code);
    return pick(Kind == Specials::fnuz && code == 0, 0, code | sign);
  }

  static constexpr float largest() { return decode(max_code); }

 private:
  static constexpr int shift = 23 - MantissaBits;
  static constexpr uint32_t rebias = static_cast<uint32_t>(127 - Bias) << 23;
  static constexpr uint32_t float_infinity = 0x7f800000;
  static constexpr uint32_t float_nan = 0x7fc00000;
  // Floats from this one up are spaced as the format's subnormals, so adding it does the rounding.
  static constexpr uint32_t subnormal_grid = rebias + (static_cast<uint32_t>(shift + 1) << 23);
  static constexpr float grid_origin = std::bit_cast<float>(subnormal_grid);

  static constexpr uint32_t pick(bool condition, uint32_t yes, uint32_t no) {
    const uint32_t mask = 0U - static_cast<uint32_t>(condition);
    return (yes & mask) | (no & ~mask);
  }
};

using Fp16 = Minifloat<5, 10, 15, Specials::ieee>;
using Bf16 = Minifloat<8, 7, 127, Specials::ieee>;
using Fp8E4M3 = Minifloat<4, 3, 7, Specials::fn>;        ///< OCP: gfx950 and NVIDIA.
using Fp8E4M3Fnuz = Minifloat<4, 3, 8, Specials::fnuz>;  ///< gfx942.
using Fp8E5M2 = Minifloat<5, 2, 15, Specials::ieee>;
using Fp8E5M2Fnuz = Minifloat<5, 2, 16, Specials::fnuz>;  ///< gfx942's bf8.

}  // namespace pa
