// Where each part of a token of K or V lies, in the host's memory or in a device's. GPU code
// includes this too.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace pa {

/// An index that may be stored in groups.
struct GroupedIndex {
  int64_t group = 1;
  int64_t group_stride = 0;
  int64_t stride = 0;

  constexpr int64_t at(int64_t i) const { return i / group * group_stride + i % group * stride; }
};

/// See packed_head.hpp.
struct Packing {
  static constexpr int64_t rope_values = 64;
  static constexpr int64_t rope_bytes = 2 * rope_values;
  static constexpr int e8m0_bias = 127;

  int64_t coded_values = 0;
  int64_t group = 0;  ///< Values that share a scale.
  bool has_fp32_scales = false;
  int64_t row_bytes = 0;  ///< For each token, in K itself.

  constexpr int64_t head_size() const { return coded_values + rope_values; }
  constexpr int64_t scale_bytes() const { return coded_values / group * (has_fp32_scales ? 4 : 2); }
};

/// A power of two that brings a group within a type, given the largest magnitude of each. The
/// groups of a head are all about as large, so up to three more doublings are added at random: a
/// kernel cannot then take a wrong scale unseen.
constexpr float group_scale(float largest_in_group, float largest_in_type) {
  const auto bits = std::bit_cast<uint32_t>(largest_in_group);
  const bool is_normal = bits >> 23 != 0 && bits >> 23 != 0xff;
  if (!is_normal) return 1;
  const uint32_t exponent = std::bit_cast<uint32_t>(largest_in_group / largest_in_type) >> 23;
  return std::bit_cast<float>((exponent + 1 + (bits >> 8 & 3)) << 23);
}

/// A power of two in E8M0.
constexpr std::byte e8m0_code(float scale) {
  return static_cast<std::byte>(std::bit_cast<uint32_t>(scale) >> 23);
}

/// Something that each head of each slot has. Strides are in elements.
struct TokenArray {
  std::byte* start = nullptr;  ///< Null when there is no such thing.
  int64_t element_size = 1;
  int64_t page_stride = 0;
  int64_t head_stride = 0;
  GroupedIndex slot;

  constexpr std::byte* at(int64_t page, int64_t head, int64_t slot_index) const {
    return start + (page * page_stride + head * head_stride + slot.at(slot_index)) * element_size;
  }
};

struct KvStore {
  TokenArray values;
  GroupedIndex dim;   ///< Within those of a token.
  TokenArray scales;  ///< Not for one scale that serves the whole tensor.
  TokenArray rope;    ///< Only in a packed layout,
  Packing packing;    ///< as is this.

  constexpr bool is_packed() const { return packing.coded_values > 0; }
};

}  // namespace pa
