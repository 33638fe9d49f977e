// Which pages each sequence of each call uses.
#pragma once

#include <vector>

#include "repro/attention/kv_cache.hpp"
#include "repro/attention/sequence.hpp"
#include "repro/tensors/random.hpp"

namespace pa {

/// For each sequence, the ids of its pages in order.
using PageLists = std::vector<std::vector<int64_t>>;

/// A pool of `least_pages`, grown to hold the listed ids, the edges and the pages that are not
/// shared. `edges` leaves out ids that would make K larger than `largest_cache` bytes. It reads
/// the type and the layout of `problem`, and not its pool.
PagePool plan_pool(const Problem& problem, const PageIds& page_ids, int64_t least_pages,
                   uint64_t largest_cache);

class PageDealer {
 public:
  /// Keeps a reference to `problem`.
  explicit PageDealer(const Problem& problem);

  PageLists deal(int64_t call) const;

  /// What the pool must hold before call number `call`, whose sequences these are.
  PageUse pages_to_generate(const std::vector<Sequence>& sequences, int64_t call) const;

 private:
  int64_t page_at(int64_t draw, int64_t position, int64_t total) const;
  void unshare_tails(PageLists& lists, const Batch& batch) const;

  const Problem& problem_;
  const PagePool& pool_;
  Random random_;
};

}  // namespace pa
