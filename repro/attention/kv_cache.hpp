// The pool of K and V pages with their scales. A page is generated when a call first uses it: by
// the host, or else by the device, and then the host works out each token that it needs.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "repro/attention/cache_layout.hpp"
#include "repro/attention/kv_recipe.hpp"
#include "repro/tensors/tensor.hpp"

namespace pa {

/// A page may be there more than once, with the same number of tokens.
using PageUse = std::vector<PageFill>;

enum class PoolMaker { host, device };

class KvCache {
 public:
  /// Keeps a reference to `problem`.
  KvCache(const Problem& problem, PoolMaker maker);

  PoolMaker maker() const { return maker_; }

  /// Generates each page that is new, or whose number of tokens has changed. Where the device makes
  /// the pool, they are left for take_pages_to_make().
  void prepare(const PageUse& pages, int threads);
  PageUse take_pages_to_make() { return std::exchange(pages_to_make_, {}); }

  /// Takes the content of one of stored_tensors() from a dense array of that tensor's shape.
  void adopt(const std::string& name, std::span<const std::byte> dense);

  /// One token's stored values times its scale. `values` has the size of that side's head. Where
  /// the device makes a steady pool, this can run beside prepare(), and ahead of it.
  void read(Side side, int64_t page, int64_t head, int64_t slot, std::span<float> values) const;

  /// K and V, and their scales when the type has them.
  Tensors tensors() const;
  /// Without those that MLA has only as views of K and of its scales.
  const Tensors& stored_tensors() const { return tensors_; }

  /// K's, and V's unless it is a part of K.
  std::span<const KvRecipe> recipes() const {
    return std::span(recipes_).first(problem_.mla ? 1 : 2);
  }
  /// Where one side lies, given where each of stored_tensors() starts.
  KvStore store(Side side, const std::function<std::byte*(const Tensor&)>& start_of) const;

  /// Where the device makes the pool: gives the host's copy of this part of a buffer its content.
  void make_on_host(const Buffer& buffer, ByteRange range) const;

 private:
  void add_tensor(const std::string& name, const TensorSpecs& specs);
  int32_t& tokens_plus_one(int64_t page) const;
  void generate(PageFill page) const;
  void work_out(Side side, int64_t page, int64_t head, int64_t slot, std::span<float> values) const;
  void note_changes(const PageUse& pages) const;

  const Problem& problem_;
  PoolMaker maker_;
  bool is_steady_;
  std::array<KvRecipe, 2> recipes_;
  std::array<KvStore, 2> stores_;
  Tensors tensors_;
  Mapping fills_;  ///< By page: its tokens plus one, or 0 until it is generated.
  PageUse pages_to_make_;
};

/// The bytes of one page of a tensor whose first dimension is the page.
ByteRange page_range(const Tensor& tensor, int64_t page);

}  // namespace pa
