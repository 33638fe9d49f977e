// Which pages each sequence of each call uses.
#pragma once

#include <vector>

#include "repro/attention/kv_cache.hpp"
#include "repro/attention/sequence.hpp"
#include "repro/tensors/random.hpp"

namespace pa {

/// For each sequence, the ids of its pages in order.
using PageLists = std::vector<std::vector<int64_t>>;

class PageDealer {
 public:
  /// `c` must be resolved. `edges` leaves out ids that would make K larger than `largest_pool`
  /// bytes.
  PageDealer(const Case& c, uint64_t largest_pool);

  /// `--num-blocks`, grown to hold the listed ids, the edges and the pages that are not shared.
  int64_t pool_pages() const { return shared_pages_ + private_pages_; }

  PageLists deal(int64_t call) const;

  /// What the pool must hold before call number `call`, whose sequences these are.
  PageUse pages_to_generate(const std::vector<Sequence>& sequences, int64_t call) const;

  /// What `edges` could not reach, for the record.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void find_edges(uint64_t largest_pool);
  int64_t page_at(int64_t draw, int64_t position, int64_t total) const;
  void unshare_tails(PageLists& lists, const std::vector<SeqLen>& batch) const;

  Case case_;
  Random random_;
  std::vector<int64_t> listed_;
  int64_t lowest_page_;
  int64_t shared_pages_;
  int64_t private_pages_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace pa
