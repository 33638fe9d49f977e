// The rules of AITER's default MLA planner. A sequence's queries make one tile or several, and its
// KV is counted in blocks. An item costs its blocks and a fixed overhead. Every workgroup has the
// same allowance; the tiles go to them in order, and are cut where an allowance ends.
#include <algorithm>

#include "repro/family/steps/steps.hpp"
#include "repro/family/steps/work_list.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

/// KV is counted in units: pages, or tokens for a kernel whose items count those.
struct QueryTile {
  int64_t sequence;
  TokenSpan queries;
  int64_t ctx;
  int64_t first_unit;  ///< The sequence's, among those of the whole batch.
  int64_t units;
  int64_t hidden_units;  ///< At the end: the mask hides them from the whole tile.
};

class MlaPlanner {
 public:
  MlaPlanner(const Problem& problem, const Batch& batch, const StepSettings& settings)
      : problem_(problem),
        batch_(batch),
        workgroups_(settings.at("workgroups")),
        heads_(settings.at("heads")),
        tile_rows_(settings.at("tile-rows")),
        block_(settings.at("block")),
        unit_(settings.at("in-tokens") != 0 ? 1 : problem.block_size),
        overhead_(ceil_div<int64_t>(16, unit_)),
        longest_query_(std::ranges::max(batch, {}, &SeqLen::q).q) {}

  WorkList run() {
    list_.split_heads = heads_;
    const std::vector<QueryTile> tiles = query_tiles();
    int64_t cost = 0;
    for (const QueryTile& tile : tiles) cost += ceil_div(tile.units, block_) + overhead_;
    const int64_t sharers =
        std::min(workgroups_, problem_.kv_splits * std::ssize(batch_) * folds());
    allowance_ = ceil_div(cost, sharers) + overhead_;
    left_ = allowance_;
    for (const QueryTile& tile : tiles) deal(tile);
    list_.starts.resize(workgroups_, std::ssize(list_.items));
    list_.end_workgroup();
    return std::move(list_);
  }

 private:
  int64_t folds() const { return problem_.num_q_heads / heads_; }

  std::vector<QueryTile> query_tiles() const {
    // With several ranks the kernel masks by positions in the whole sequence.
    const bool trims = problem_.causal && problem_.cp_ranks == 1 && unit_ == 1;
    std::vector<QueryTile> tiles;
    int64_t first_token = 0;
    int64_t first_page = 0;
    for (int64_t sequence = 0; sequence < std::ssize(batch_) * folds(); ++sequence) {
      const auto [qlen, ctx] = batch_[sequence / folds()];
      const int64_t count = 2 * heads_ > tile_rows_ ? qlen : ceil_div(qlen * heads_, tile_rows_);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t size = ceil_div(qlen, count);
        tiles.push_back({sequence,
                         {first_token + i * size, first_token + std::min((i + 1) * size, qlen)},
                         ctx,
                         first_page * problem_.block_size / unit_,
                         ceil_div(ctx, unit_),
                         trims && ctx > 0 ? count - 1 - i : 0});
      }
      first_token += qlen;
      if ((sequence + 1) % folds() == 0) first_page += ceil_div(ctx, problem_.block_size);
    }
    return tiles;
  }

  /// The tail rule: a piece shorter than the query would be wholly masked for its first token, so
  /// it stays with the piece before it.
  bool leaves_short_tail(const QueryTile& tile, int64_t end) const {
    return unit_ == 1 && tile.units - end < longest_query_;
  }

  void deal(const QueryTile& tile) {
    for (int64_t begin = 0;;) {
      const int64_t cost = ceil_div(tile.units - begin, block_) + overhead_;
      const int64_t affordable_end = begin + (left_ - overhead_) * block_;
      const bool has_room = affordable_end > begin;
      if (cost <= left_ || (has_room && leaves_short_tail(tile, affordable_end))) {
        add_item(tile, {begin, tile.units - tile.hidden_units}, begin > 0);
        left_ -= cost;
        return;
      }
      if (has_room) {
        add_item(tile, {begin, affordable_end}, true);
        begin = affordable_end;
      }
      list_.end_workgroup();
      left_ = allowance_;
    }
  }

  void add_item(const QueryTile& tile, TokenSpan units, bool is_split) {
    list_.items.push_back({tile.sequence, is_split ? list_.split_rows : -1, tile.queries.begin,
                           tile.queries.end, tile.first_unit + units.begin,
                           tile.first_unit + units.end,
                           std::max<int64_t>(tile.ctx - units.end * unit_, 0), 0});
    if (is_split) list_.split_rows += tile.queries.end - tile.queries.begin;
  }

  const Problem& problem_;
  const Batch& batch_;
  int64_t workgroups_;
  int64_t heads_;  ///< Of a sequence, once it is folded.
  int64_t tile_rows_;
  int64_t block_;  ///< In units.
  int64_t unit_;   ///< In tokens.
  int64_t overhead_;
  int64_t longest_query_;
  int64_t allowance_ = 0;
  int64_t left_ = 0;  ///< Of the current workgroup's allowance.
  WorkList list_;
};

}  // namespace

HostStep mla_work_list_step() {
  return work_list_step(
      "aiter-mla-work-list",
      {{"heads", 1, 4096}, {"tile-rows", 1, 1 << 20}, {"block", 1, 1 << 20}, {"in-tokens", 0, 1}},
      [](const Problem& problem, const Batch& batch, const StepSettings& settings) {
        return MlaPlanner(problem, batch, settings).run();
      });
}

}  // namespace pa
