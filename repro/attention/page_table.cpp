#include "repro/attention/page_table.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "support/bytes.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// True when the slots after a sequence's last token differ from those of a full page.
bool tails_differ(const Case& c) {
  return c.decode_steps > 0 || c.poisons(Poison::k_tail) || c.poisons(Poison::v_tail) ||
         c.poisons(Poison::scale_tail);
}

int64_t pages_in(const std::vector<SeqLen>& batch, int64_t block_size) {
  int64_t pages = 0;
  for (const SeqLen& sequence : batch) pages += ceil_div(sequence.kv, block_size);
  return pages;
}

}  // namespace

PageDealer::PageDealer(const Case& c, uint64_t largest_pool)
    : case_(c),
      random_(c.seed, Stream::pages),
      listed_(c.page_ids.ids),
      lowest_page_(c.poisons(Poison::page0) ? 1 : 0) {
  if (c.page_ids.mode == PageIds::Mode::edges) find_edges(largest_pool);

  shared_pages_ = std::max(c.num_blocks, lowest_page_ + 1);
  for (const int64_t id : listed_) shared_pages_ = std::max(shared_pages_, id + 1);
  if (tails_differ(c)) {
    private_pages_ = c.largest_shape().bs * (1 + ceil_div(c.decode_steps, c.block_size));
  }
  if (pool_pages() - 1 > INT32_MAX) throw UsageError("the pool needs page ids above 2^31 - 1");
}

void PageDealer::find_edges(uint64_t largest_pool) {
  const int64_t elements = cache_layout(case_, Side::k).page_stride;
  const int64_t bytes = elements * bytes_in(case_.kv_dtype);
  std::set<int64_t> edges{1 << 16, 1 << 24};
  for (const int64_t offset : {int64_t{1} << 31, int64_t{1} << 32}) {
    edges.insert(ceil_div(offset, bytes));
    edges.insert(ceil_div(offset, elements));
  }
  std::set<int64_t> ids;
  std::vector<std::string> out_of_reach;
  for (const int64_t edge : edges) {
    if (edge < INT32_MAX / 2 && edge < static_cast<int64_t>(largest_pool) / bytes) {
      ids.insert({std::max(edge - 1, lowest_page_), edge});
    } else {
      out_of_reach.push_back(with_commas(edge));
    }
  }
  if (ids.empty()) throw ToolError("--page-ids edges: no edge fits in the device's memory");
  listed_.assign(ids.begin(), ids.end());
  if (!out_of_reach.empty()) {
    notes_.push_back("these edges need too large a pool for this device, and were left out: page " +
                     join(out_of_reach, ", page "));
  }
  const bool redraws = case_.decode_steps == 0 && !case_.same_inputs;
  const int64_t used = pages_in(case_.batch(0), case_.block_size) * (redraws ? case_.calls() : 1);
  if (case_.replay.empty() && used < std::ssize(listed_)) {
    notes_.push_back(fmt::format("the case uses too few pages to try all {} edge ids; it tried {}",
                                 listed_.size(), used));
  }
}

/// `position` counts pages across the batch, of `total`.
int64_t PageDealer::page_at(int64_t draw, int64_t position, int64_t total) const {
  const int64_t choices = shared_pages_ - lowest_page_;
  switch (case_.page_ids.mode) {
    case PageIds::Mode::random:
      return lowest_page_ + random_[draw][position].below(choices);
    case PageIds::Mode::sequential:
      return lowest_page_ + position % choices;
    case PageIds::Mode::edges:  // Each call goes on where the last one stopped.
      return listed_[(draw * total + position) % std::ssize(listed_)];
    default:
      return listed_[position % std::ssize(listed_)];
  }
}

PageLists PageDealer::deal(int64_t call) const {
  // A sequence that grows keeps its pages, so they are dealt once, for its final length.
  const bool grows = case_.decode_steps > 0;
  const auto longest = case_.batch(grows ? case_.decode_steps : call);
  const int64_t total = pages_in(longest, case_.block_size);
  PageLists lists;
  int64_t position = 0;
  for (const SeqLen& sequence : longest) {
    auto& list = lists.emplace_back(ceil_div(sequence.kv, case_.block_size));
    for (int64_t& page : list) page = page_at(grows ? 0 : call, position++, total);
  }
  if (tails_differ(case_)) unshare_tails(lists, case_.batch(grows ? 0 : call));
  const auto batch = case_.batch(call);
  for (size_t i = 0; i < lists.size(); ++i)
    lists[i].resize(ceil_div(batch[i].kv, case_.block_size));
  return lists;
}

/// A page that is not yet full must have one user, or its tail would be another's tokens.
void PageDealer::unshare_tails(PageLists& lists, const std::vector<SeqLen>& batch) const {
  std::unordered_map<int64_t, int64_t> users;
  for (const auto& list : lists) {
    for (const int64_t page : list) ++users[page];
  }
  int64_t next_private = shared_pages_;
  for (size_t i = 0; i < lists.size(); ++i) {
    for (size_t j = batch[i].kv / case_.block_size; j < lists[i].size(); ++j) {
      if (users[lists[i][j]]-- > 1) lists[i][j] = next_private++;
    }
  }
}

PageUse PageDealer::pages_to_generate(const std::vector<Sequence>& sequences, int64_t call) const {
  PageUse use;
  // Long sequences repeat pages many times over, and a bit is quicker to test than the map.
  std::vector<bool> seen(std::min<int64_t>(pool_pages(), 1 << 22));
  const auto add_full = [&](const std::vector<int64_t>& pages) {
    for (const int64_t page : pages) {
      if (page < std::ssize(seen) && seen[page]) continue;
      if (page < std::ssize(seen)) seen[page] = true;
      use[page] = case_.block_size;
    }
  };
  if (case_.poisons(Poison::page0)) use[0] = 0;
  for (const Sequence& sequence : sequences) {
    add_full(sequence.pages);
    const int64_t in_last_page = sequence.ctx % case_.block_size;
    if (tails_differ(case_) && in_last_page != 0) use[sequence.pages.back()] = in_last_page;
  }
  // Taking the next calls' pages along lets the pool go to the device in one piece.
  if (call > 0 || case_.same_inputs || tails_differ(case_) || case_.poisons(Poison::unused_pages))
    return use;
  for (int64_t next = 1;
       next < std::min<int64_t>(case_.calls(), 8) && std::ssize(use) < pool_pages(); ++next) {
    for (const auto& pages : deal(next)) add_full(pages);
  }
  return use;
}

}  // namespace pa
