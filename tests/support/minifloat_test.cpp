#include "support/minifloat.hpp"

#include <cmath>

#include <gtest/gtest.h>

namespace pa {
namespace {

/// Checks every finite code against the format's definition, and the rounding between neighbours.
template <class Format>
void check_every_code(int mantissa_bits, int bias) {
  for (uint32_t code = 0; code <= Format::max_code; ++code) {
    const int exponent = static_cast<int>(code >> mantissa_bits);
    const double fraction = std::ldexp(code & ((1U << mantissa_bits) - 1), -mantissa_bits);
    const double defined =
        exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
    ASSERT_EQ(Format::decode(code), defined) << code;
    ASSERT_EQ(Format::encode(static_cast<float>(defined)), code);
    if (code == 0) continue;
    ASSERT_EQ(Format::decode(code | Format::sign_bit), -defined) << code;
    ASSERT_EQ(Format::encode(static_cast<float>(-defined)), code | Format::sign_bit);
    const auto tie = static_cast<float>((defined + Format::decode(code - 1)) / 2);
    ASSERT_EQ(Format::encode(tie), code & ~1U);
    ASSERT_EQ(Format::encode(std::nextafter(tie, INFINITY)), code);
    ASSERT_EQ(Format::encode(std::nextafter(tie, 0.0F)), code - 1);
  }
  EXPECT_TRUE(std::isnan(Format::decode(Format::encode(NAN))));
}

TEST(Minifloat, EveryCodeMatchesItsDefinition) {
  check_every_code<Fp16>(10, 15);
  check_every_code<Bf16>(7, 127);
  check_every_code<Fp8E4M3>(3, 7);
  check_every_code<Fp8E4M3Fnuz>(3, 8);
  check_every_code<Fp8E5M2>(2, 15);
  check_every_code<Fp8E5M2Fnuz>(2, 16);
}

TEST(Minifloat, TheTwoFlavoursOfE4M3DifferAtTheEnds) {
  EXPECT_EQ(Fp8E4M3::largest(), 448);
  EXPECT_EQ(Fp8E4M3Fnuz::largest(), 240);
  EXPECT_TRUE(std::isnan(Fp8E4M3::decode(0x7f)));
  EXPECT_TRUE(std::isnan(Fp8E4M3::decode(0xff)));
  EXPECT_TRUE(std::isnan(Fp8E4M3Fnuz::decode(0x80)));
  EXPECT_EQ(Fp8E4M3::encode(-0.0F), 0x80U);
  EXPECT_EQ(Fp8E4M3Fnuz::encode(-0.0F), 0U);
}

TEST(Minifloat, JustAboveTheLargestRoundsDownAndFurtherOverflows) {
  EXPECT_EQ(Fp8E4M3::encode(448.01F), 0x7eU);
  EXPECT_EQ(Fp8E4M3::encode(465), 0x7fU);
  EXPECT_EQ(Fp8E4M3Fnuz::encode(240.01F), 0x7fU);
  EXPECT_EQ(Fp8E4M3Fnuz::encode(-248), 0x80U);
  EXPECT_EQ(Fp16::encode(65520), 0x7c00U);
  EXPECT_EQ(Fp16::decode(0xfc00), -INFINITY);
}

}  // namespace
}  // namespace pa
