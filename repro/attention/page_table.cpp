#include "repro/attention/page_table.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "support/bytes.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

void find_edges(const Problem& problem, uint64_t largest_cache, PagePool& pool) {
  const int64_t elements = cache_layout(problem, Side::k).page_stride;
  const int64_t bytes = elements * size_of(problem.kv_type);
  std::set<int64_t> edges{1 << 16, 1 << 24};
  for (const int64_t offset : {int64_t{1} << 31, int64_t{1} << 32}) {
    edges.insert(ceil_div(offset, bytes));
    edges.insert(ceil_div(offset, elements));
  }
  std::set<int64_t> ids;
  std::vector<std::string> out_of_reach;
  for (const int64_t edge : edges) {
    if (edge < INT32_MAX / 2 && edge < static_cast<int64_t>(largest_cache) / bytes) {
      ids.insert({std::max(edge - 1, pool.lowest_page), edge});
    } else {
      out_of_reach.push_back(with_commas(edge));
    }
  }
  if (ids.empty()) throw ToolError("--page-ids edges: no edge fits in the device's memory");
  pool.page_ids.ids.assign(ids.begin(), ids.end());
  if (!out_of_reach.empty()) {
    pool.notes.push_back(
        "these edges need too large a pool for this device, and were left out: page " +
        join(out_of_reach, ", page "));
  }
  const bool redraws = problem.decode_steps == 0 && !problem.same_inputs;
  const int64_t used = pages_in(problem.batch(0), problem.block_size) *
                       (redraws ? std::min(problem.calls(), std::ssize(ids)) : 1);
  if (problem.replay.empty() && used < std::ssize(ids)) {
    pool.notes.push_back(fmt::format(
        "the case uses too few pages to try all {} edge ids; it tried {}", ids.size(), used));
  }
}

}  // namespace

PagePool plan_pool(const Problem& problem, const PageIds& page_ids, int64_t least_pages,
                   uint64_t largest_cache) {
  PagePool pool{.page_ids = page_ids, .lowest_page = problem.poisons(Poison::page0) ? 1 : 0};
  if (page_ids.mode == PageIds::Mode::edges) find_edges(problem, largest_cache, pool);

  pool.shared_pages = std::max(least_pages, pool.lowest_page + 1);
  for (const int64_t id : pool.page_ids.ids)
    pool.shared_pages = std::max(pool.shared_pages, id + 1);
  if (!problem.has_steady_pool()) {
    pool.private_pages =
        problem.largest_shape().bs * (1 + ceil_div(problem.decode_steps, problem.block_size));
  }
  if (pool.pages() - 1 > INT32_MAX) throw UsageError("the pool needs page ids above 2^31 - 1");
  return pool;
}

PageDealer::PageDealer(const Problem& problem)
    : problem_(problem), pool_(problem.pool), random_(problem.seed, Stream::pages) {}

/// `position` counts pages across the batch, of `total`.
int64_t PageDealer::page_at(int64_t draw, int64_t position, int64_t total) const {
  const int64_t choices = pool_.shared_pages - pool_.lowest_page;
  const std::vector<int64_t>& listed = pool_.page_ids.ids;
  switch (pool_.page_ids.mode) {
    case PageIds::Mode::random:
      return pool_.lowest_page + random_[draw][position].below(choices);
    case PageIds::Mode::sequential:
      return pool_.lowest_page + position % choices;
    case PageIds::Mode::edges:  // Each call goes on where the last one stopped.
      return listed[(draw * total + position) % std::ssize(listed)];
    default:
      return listed[position % std::ssize(listed)];
  }
}

PageLists PageDealer::deal(int64_t call) const {
  // A sequence that grows keeps its pages, so they are dealt once, for its final length.
  const bool grows = problem_.decode_steps > 0;
  const auto longest = problem_.batch(grows ? problem_.decode_steps : call);
  const int64_t total = pages_in(longest, problem_.block_size);
  PageLists lists;
  int64_t position = 0;
  for (const SeqLen& sequence : longest) {
    auto& list = lists.emplace_back(ceil_div(sequence.kv, problem_.block_size));
    for (int64_t& page : list) page = page_at(grows ? 0 : call, position++, total);
  }
  if (!problem_.has_steady_pool()) unshare_tails(lists, problem_.batch(grows ? 0 : call));
  const auto batch = problem_.batch(call);
  for (size_t i = 0; i < lists.size(); ++i)
    lists[i].resize(ceil_div(batch[i].kv, problem_.block_size));
  return lists;
}

/// A page that is not yet full must have one user, or its tail would be another's tokens.
void PageDealer::unshare_tails(PageLists& lists, const Batch& batch) const {
  std::unordered_map<int64_t, int64_t> users;
  for (const auto& list : lists) {
    for (const int64_t page : list) ++users[page];
  }
  int64_t next_private = pool_.shared_pages;
  for (size_t i = 0; i < lists.size(); ++i) {
    for (size_t j = batch[i].kv / problem_.block_size; j < lists[i].size(); ++j) {
      if (users[lists[i][j]]-- > 1) lists[i][j] = next_private++;
    }
  }
}

PageUse PageDealer::pages_to_generate(const std::vector<Sequence>& sequences, int64_t call) const {
  PageUse use;
  const auto add = [&](int64_t page, int64_t tokens) {
    use.push_back({static_cast<int32_t>(page), static_cast<int32_t>(tokens)});
  };
  if (problem_.poisons(Poison::page0)) add(0, 0);
  const bool is_steady = problem_.has_steady_pool();
  for (const Sequence& sequence : sequences) {
    for (const int64_t page : sequence.pages) add(page, problem_.block_size);
    const auto in_last_page = static_cast<int32_t>(sequence.ctx % problem_.block_size);
    if (!is_steady && in_last_page != 0) use.back().tokens = in_last_page;
  }
  // Taking the next calls' pages along lets the pool go to the device in one piece.
  if (call != problem_.first_call || problem_.same_inputs || !is_steady ||
      problem_.poisons(Poison::unused_pages))
    return use;
  for (int64_t next = 1; next < std::min<int64_t>(problem_.calls(), 8); ++next) {
    for (const auto& pages : deal(call + next)) {
      for (const int64_t page : pages) add(page, problem_.block_size);
    }
  }
  return use;
}

}  // namespace pa
