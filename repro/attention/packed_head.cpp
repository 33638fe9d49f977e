#include "repro/attention/packed_head.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace pa {
namespace {

constexpr int64_t largest_head = packing_of(KvLayout::ds32).coded_values + Packing::rope_values;
constexpr int e8m0_bias = 127;

/// Of a power of two that brings the group within the type. The groups of a head are all about as
/// large, so up to three more are added at random: a kernel cannot then take a wrong scale unseen.
int scale_exponent(std::span<const float> group, Element type) {
  const float largest = largest_magnitude(group);
  if (!std::isnormal(largest)) return 0;
  const auto spare = static_cast<int>(std::bit_cast<uint32_t>(largest) >> 8 & 3);
  return std::ilogb(largest / largest_value(type)) + 1 + spare;
}

}  // namespace

void PackedHead::store(std::span<const float> values) const {
  std::array<float, largest_head> scaled{};
  for (int64_t index = 0; index * packing.group < packing.coded_values; ++index) {
    const auto group = values.subspan(index * packing.group, packing.group);
    const int exponent = scale_exponent(group, code_type);
    const float scale = std::ldexp(1.0F, exponent);
    std::ranges::transform(group, &scaled[index * packing.group],
                           [&](float value) { return value / scale; });
    if (packing.has_fp32_scales) {
      encode(Element::fp32, {&scale, 1}, scales + 4 * index);
    } else {
      std::fill_n(scales + 2 * index, 2, static_cast<std::byte>(exponent + e8m0_bias));
    }
  }
  encode(code_type, std::span(scaled).first(packing.coded_values), codes);
  encode(Element::bf16, values.subspan(packing.coded_values), rope);
}

void PackedHead::load(std::span<float> values) const {
  std::array<float, largest_head> whole{};
  for (int64_t index = 0; index * packing.group < packing.coded_values; ++index) {
    const auto group = std::span(whole).subspan(index * packing.group, packing.group);
    float scale = 0;
    if (packing.has_fp32_scales) {
      decode(Element::fp32, scales + 4 * index, {&scale, 1});
    } else {
      scale = std::ldexp(1.0F, static_cast<int>(scales[2 * index]) - e8m0_bias);
    }
    decode(code_type, codes + index * packing.group, group);
    multiply(group, scale);
  }
  decode(Element::bf16, rope, std::span(whole).subspan(packing.coded_values, Packing::rope_values));
  std::copy_n(whole.begin(), values.size(), values.begin());
}

}  // namespace pa
