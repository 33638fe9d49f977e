#include "repro/attention/cache_layout.hpp"

namespace pa {

CacheLayout cache_layout(const Case& c, Side side) {
  const int64_t p = c.block_size;
  const int64_t h = c.num_kv_heads;
  const int64_t d = c.head_size;
  const int64_t x = 16 / bytes_in(c.kv_dtype);
  const int64_t page = p * h * d;
  const auto slots = [&](int64_t stride) { return GroupedIndex{p, 0, stride}; };
  const auto dims = [&](int64_t stride) { return GroupedIndex{d, 0, stride}; };

  switch (c.kv_layout) {
    case KvLayout::aiter:
    case KvLayout::vllm_v0:
      if (side == Side::k) return {{h, d / x, p, x}, page, p * d, slots(x), {x, p * x, 1}};
      if (c.kv_layout == KvLayout::vllm_v0) return {{h, d, p}, page, p * d, slots(1), dims(p)};
      return {{h, p / x, d, x}, page, p * d, {x, d * x, 1}, dims(x)};
    case KvLayout::head_major:
      return {{h, p, d}, page, p * d, slots(d), dims(1)};
    default:
      return {{p, h, d},
              c.kv_layout == KvLayout::interleaved ? 2 * page : page,
              d,
              slots(h * d),
              dims(1)};
  }
}

}  // namespace pa
