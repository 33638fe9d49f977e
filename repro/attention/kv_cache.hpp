// The pool of K and V pages with their scales. A page is generated when a call first uses it.
#pragma once

#include <array>
#include <map>

#include "repro/attention/cache_layout.hpp"
#include "repro/attention/packed_head.hpp"
#include "repro/tensors/tensor.hpp"

namespace pa {

/// By page id, how many of its slots hold tokens. The rest hold poison or stale values.
using PageUse = std::map<int64_t, int64_t>;

class KvCache {
 public:
  /// Keeps a reference to `problem`.
  explicit KvCache(const Problem& problem);

  /// Generates each page that is new, or whose number of tokens has changed.
  void prepare(const PageUse& pages, int threads);

  /// Takes the content of one of stored_tensors() from a dense array of that tensor's shape.
  void adopt(const std::string& name, std::span<const std::byte> dense);

  /// One token's stored values times its scale. `values` has the size of that side's head.
  void read(Side side, int64_t page, int64_t head, int64_t slot, std::span<float> values) const;

  /// K and V, and their scales when the type has them.
  Tensors tensors() const;
  /// Without those that MLA has only as views of K and of its scales.
  const Tensors& stored_tensors() const { return tensors_; }

 private:
  struct Half {
    CacheLayout layout;
    Tensor data;
    Tensor scales;                           ///< No buffer when the type has none.
    std::array<int64_t, 3> scale_strides{};  ///< By page, head and slot.

    float& scale(int64_t page, int64_t head, int64_t slot) const;
  };

  const Half& half(Side side) const { return halves_[side == Side::k ? 0 : 1]; }
  void add_scales(Side side, const TensorSpecs& specs);
  void generate(Side side, int64_t page, int64_t tokens) const;
  PackedHead packed_head(int64_t page, int64_t slot) const;
  void store(const Half& into, int64_t page, int64_t head, int64_t slot,
             std::span<const float> values) const;
  void note_changes(const std::vector<int64_t>& pages) const;

  const Problem& problem_;
  std::array<Half, 2> halves_;
  Tensors tensors_;
  PageUse generated_;
};

}  // namespace pa
