// Where each element of K and V lies. With P tokens in a page, H heads of D elements, and X
// elements in 16 bytes:
//
//   layout        K                       V
//   aiter         [pages, H, D/X, P, X]   [pages, H, P/X, D, X]
//   vllm-v0       [pages, H, D/X, P, X]   [pages, H, D, P]
//   plain         [pages, P, H, D]        the same
//   head-major    [pages, H, P, D]        the same
//   interleaved   as plain, but both are views of one [pages, 2, P, H, D]
//
// With MLA, V lies where K does. The packed layouts have the shape of `plain`, with D in bytes.
#pragma once

#include "repro/attention/kv_store.hpp"
#include "repro/attention/problem.hpp"
#include "repro/tensors/tensor.hpp"

namespace pa {

enum class Side { k, v };

/// True for K, and for the V of MLA.
inline bool lies_in_k(const Problem& problem, Side side) { return side == Side::k || problem.mla; }

/// Strides are in elements.
struct CacheLayout {
  Dims page_shape;  ///< The tensor's shape after its first dimension.
  int64_t page_stride;
  int64_t head_stride;
  GroupedIndex slot;
  GroupedIndex dim;
};

CacheLayout cache_layout(const Problem& problem, Side side);
/// The same without the gaps that `--k-stride` and `--v-stride` leave between pages.
CacheLayout dense_cache_layout(const Problem& problem, Side side);

}  // namespace pa
