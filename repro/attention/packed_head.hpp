// DeepSeek's packed heads. The leading values are fp8, in groups that each have a scale, and the
// last 64, which carry the rotary position, are bf16.
//
//   ds32     A page holds every token's 512 fp8, then every token's 4 fp32 scales, then the bf16.
//   mla-v4   A row of 512 bytes holds 448 fp8, then 7 scales in E8M0, each twice. The bf16 values
//            are in a tensor of their own. Q is packed alike.
#pragma once

#include <span>

#include "repro/attention/kv_store.hpp"
#include "repro/attention/problem.hpp"

namespace pa {

/// The layout must be a packed one.
constexpr Packing packing_of(KvLayout layout) {
  if (layout == KvLayout::ds32) return {512, 128, true, 656};
  return {448, 64, false, 512};
}

/// Where the three parts of one head lie.
struct PackedHead {
  Packing packing;
  Element code_type;
  std::byte* codes;
  std::byte* scales;
  std::byte* rope;

  void store(std::span<const float> values) const;
  /// Gives as many leading values as there is room for.
  void load(std::span<float> values) const;
};

}  // namespace pa
