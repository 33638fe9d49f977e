// One token of the cache on the host, into and out of its layout.
#pragma once

#include <span>

#include "repro/attention/kv_store.hpp"
#include "repro/tensors/element.hpp"

namespace pa {

struct StoredToken {
  const KvStore& store;
  Element type;
  int64_t page;
  int64_t head;
  int64_t slot;

  /// `scale` is kept where the store has scales by token or by page.
  void write(std::span<const float> values, float scale) const;
  /// Its values, times such a scale. With MLA, as many leading ones as there is room for.
  void read(std::span<float> values) const;
};

/// Changes `values` to what writing them and reading them back would give, before any scale.
void round_as_stored(const KvStore& store, Element type, std::span<float> values);

/// No head has more elements.
constexpr size_t largest_head_size = 4096;

}  // namespace pa
