#include "repro/attention/packed_head.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pa {
namespace {

constexpr int64_t largest_head = packing_of(KvLayout::ds32).head_size();

}  // namespace

void PackedHead::store(std::span<const float> values) const {
  std::array<float, largest_head> scaled{};
  for (int64_t index = 0; index * packing.group < packing.coded_values; ++index) {
    const auto group = values.subspan(index * packing.group, packing.group);
    const float scale = group_scale(largest_magnitude(group), largest_value(code_type));
    std::ranges::transform(group, &scaled[index * packing.group],
                           [&](float value) { return value / scale; });
    if (packing.has_fp32_scales) {
      encode(Element::fp32, {&scale, 1}, scales + 4 * index);
    } else {
      std::fill_n(scales + 2 * index, 2, e8m0_code(scale));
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
      scale = std::ldexp(1.0F, static_cast<int>(scales[2 * index]) - Packing::e8m0_bias);
    }
    decode(code_type, codes + index * packing.group, group);
    multiply(group, scale);
  }
  decode(Element::bf16, rope, std::span(whole).subspan(packing.coded_values, Packing::rope_values));
  std::copy_n(whole.begin(), values.size(), values.begin());
}

}  // namespace pa
