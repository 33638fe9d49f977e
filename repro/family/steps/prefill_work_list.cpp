// The rules of AITER's planner for persistent prefill, for pages of one token. Heads are dealt to
// equal teams of workgroups. Within a team, each takes an even share of the blocks of keys that the
// tiles of queries can see, and does that share for each of the team's heads.
#include <algorithm>
#include <numeric>

#include "repro/family/steps/steps.hpp"
#include "repro/family/steps/work_list.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

constexpr int64_t queries_in_a_tile = 256;
constexpr int64_t keys_in_a_block = 128;

struct PrefillTile {
  int64_t sequence;
  TokenSpan queries;
  TokenSpan keys;  ///< All of the sequence's, as places in kv_indices.
  int64_t blocks;  ///< Those that it can see.
};

std::vector<PrefillTile> prefill_tiles(const Problem& problem, const Batch& batch) {
  std::vector<PrefillTile> tiles;
  int64_t first_token = 0;
  int64_t first_key = 0;
  for (int64_t sequence = 0; sequence < std::ssize(batch); ++sequence) {
    const auto [qlen, ctx] = batch[sequence];
    const int64_t count = ctx == 0 ? 0 : ceil_div(qlen, queries_in_a_tile);
    for (int64_t i = 0; i < count; ++i) {
      // Cheap and costly tiles alternate: the first, the last, the second and so on.
      const int64_t begin = (i % 2 == 0 ? i / 2 : count - 1 - i / 2) * queries_in_a_tile;
      const int64_t end = std::min(begin + queries_in_a_tile, qlen);
      tiles.push_back({sequence,
                       {first_token + begin, first_token + end},
                       {first_key, first_key + ctx},
                       ceil_div(problem.causal ? ctx - qlen + end : ctx, keys_in_a_block)});
    }
    first_token += qlen;
    first_key += ctx;
  }
  return tiles;
}

/// For each workgroup of a team, its items without their heads.
std::vector<std::vector<WorkList::Item>> team_shares(const std::vector<PrefillTile>& tiles,
                                                     int64_t workgroups, int64_t& split_rows) {
  int64_t total = 0;
  for (const PrefillTile& tile : tiles) total += tile.blocks;
  std::vector<std::vector<WorkList::Item>> shares(workgroups);
  auto tile = tiles.begin();
  int64_t done = 0;  // Blocks of that tile.
  for (int64_t i = 0; i < workgroups; ++i) {
    for (int64_t left = total / workgroups + (i < total % workgroups ? 1 : 0); left > 0;) {
      const int64_t taken = std::min(left, tile->blocks - done);
      const bool is_split = taken < tile->blocks;
      const int64_t begin = tile->keys.begin + done * keys_in_a_block;
      const int64_t end = std::min(begin + taken * keys_in_a_block, tile->keys.end);
      left -= taken;
      done += taken;
      shares[i].push_back({tile->sequence, is_split ? split_rows : -1, tile->queries.begin,
                           tile->queries.end, begin, end,
                           done == tile->blocks ? 0 : tile->keys.end - end, 0});
      if (is_split) split_rows += queries_in_a_tile;
      if (done < tile->blocks) continue;
      ++tile;
      done = 0;
    }
  }
  return shares;
}

WorkList plan_prefill_work(const Problem& problem, const Batch& batch,
                           const StepSettings& settings) {
  const int64_t teams = std::gcd(problem.num_q_heads, settings.at("workgroups"));
  const int64_t team_heads = problem.num_q_heads / teams;
  WorkList list{.split_heads = problem.num_q_heads};
  const auto shares = team_shares(prefill_tiles(problem, batch), settings.at("workgroups") / teams,
                                  list.split_rows);
  for (int64_t team = 0; team < teams; ++team) {
    for (const auto& share : shares) {
      for (int64_t head = team * team_heads; head < (team + 1) * team_heads; ++head) {
        for (WorkList::Item item : share) {
          item.back() = head_range(head, head + 1);  // WorkItem::heads
          list.items.push_back(item);
        }
      }
      list.end_workgroup();
    }
  }
  return list;
}

}  // namespace

HostStep prefill_work_list_step() {
  return work_list_step("aiter-prefill-work-list", {}, plan_prefill_work);
}

}  // namespace pa
