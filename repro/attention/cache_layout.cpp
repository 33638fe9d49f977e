#include "repro/attention/cache_layout.hpp"

#include <algorithm>

#include "repro/attention/packed_head.hpp"

namespace pa {

CacheLayout dense_cache_layout(const Problem& problem, Side side) {
  const int64_t p = problem.block_size;
  const int64_t h = problem.num_kv_heads;
  int64_t d = lies_in_k(problem, side) ? problem.head_size : problem.v_size();
  if (is_packed(problem.kv_layout)) d = packing_of(problem.kv_layout).row_bytes;
  const int64_t x = 16 / size_of(problem.kv_type);
  const int64_t page = p * h * d;
  const auto slots = [&](int64_t stride) { return GroupedIndex{p, 0, stride}; };
  const auto dims = [&](int64_t stride) { return GroupedIndex{d, 0, stride}; };

  switch (problem.kv_layout) {
    case KvLayout::aiter:
    case KvLayout::vllm_v0:
      if (side == Side::k) return {{h, d / x, p, x}, page, p * d, slots(x), {x, p * x, 1}};
      if (problem.kv_layout == KvLayout::vllm_v0)
        return {{h, d, p}, page, p * d, slots(1), dims(p)};
      return {{h, p / x, d, x}, page, p * d, {x, d * x, 1}, dims(x)};
    case KvLayout::head_major:
      return {{h, p, d}, page, p * d, slots(d), dims(1)};
    default:
      return {{p, h, d},
              problem.kv_layout == KvLayout::interleaved ? 2 * page : page,
              d,
              slots(h * d),
              dims(1)};
  }
}

CacheLayout cache_layout(const Problem& problem, Side side) {
  CacheLayout layout = dense_cache_layout(problem, side);
  const int64_t asked = lies_in_k(problem, side) ? problem.k_stride : problem.v_stride;
  layout.page_stride = std::max(layout.page_stride, asked);
  return layout;
}

}  // namespace pa
