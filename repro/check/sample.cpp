#include "repro/check/sample.hpp"

#include <numeric>
#include <set>

#include "repro/tensors/random.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

// Costs are in multiply-adds of the reference, which does about 5e9 a second on one core.
constexpr double cheap = 0x1p28;
constexpr double sample_budget = 0x1p25;
constexpr double dequantising = 16;  // As costly as this many rows.
constexpr int64_t rows_in_a_group = 64;

double cost(const Problem& problem, const Sequence& sequence, int64_t tokens, int64_t kv_heads) {
  return (static_cast<double>(tokens * problem.gqa()) + dequantising) *
         static_cast<double>(kv_heads) * static_cast<double>(sequence.ctx) *
         static_cast<double>(problem.head_size + problem.v_size());
}

std::vector<int64_t> numbers_below(int64_t count) {
  std::vector<int64_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// About `wanted` of the numbers below `count`: the first, the last, and others at random.
std::vector<int64_t> pick(int64_t count, int64_t wanted, Random random) {
  if (wanted >= count) return numbers_below(count);
  std::set<int64_t> chosen{0, count - 1};
  for (int64_t i = 2; i < wanted; ++i) chosen.insert(1 + random[i].below(count - 2));
  return {chosen.begin(), chosen.end()};
}

void add_groups(std::vector<RowGroup>& groups, const Problem& problem, int64_t sequence,
                const std::vector<int64_t>& kv_heads, const std::vector<int64_t>& tokens) {
  const int64_t step = ceil_div(rows_in_a_group, problem.gqa());
  for (const int64_t kv_head : kv_heads) {
    for (int64_t i = 0; i < std::ssize(tokens); i += step) {
      groups.push_back(
          {sequence,
           kv_head,
           {tokens.begin() + i, tokens.begin() + std::min<int64_t>(i + step, std::ssize(tokens))}});
    }
  }
}

std::vector<int64_t> judged_sequences(const Call& call) {
  std::vector<int64_t> indices;
  for (int64_t i = 0; i < std::ssize(call.sequences); ++i) {
    if (call.sequences[i].is_judged()) indices.push_back(i);
  }
  return indices;
}

}  // namespace

std::vector<RowGroup> all_rows(const Call& call) {
  std::vector<RowGroup> groups;
  for (const int64_t i : judged_sequences(call)) {
    add_groups(groups, call.problem, i, numbers_below(call.problem.num_kv_heads),
               numbers_below(call.sequences[i].qlen));
  }
  return groups;
}

std::vector<RowGroup> sampled_rows(const Call& call) {
  const Problem& problem = call.problem;
  const auto judged = judged_sequences(call);
  const int64_t tokens = std::max<int64_t>(8, rows_in_a_group / problem.gqa());
  const int64_t kv_heads = std::max<int64_t>(4, 16 / problem.gqa());
  double whole = 0;
  double thinned = 0;
  for (const int64_t i : judged) {
    const Sequence& sequence = call.sequences[i];
    whole += cost(problem, sequence, sequence.qlen, problem.num_kv_heads);
    thinned += cost(problem, sequence, std::min(sequence.qlen, tokens),
                    std::min(problem.num_kv_heads, kv_heads));
  }
  if (whole <= cheap) return all_rows(call);

  // A ragged batch is typed by hand, and each of its sequences is there for a reason.
  const int64_t least = problem.seq_lens.empty() ? 3 : 16;
  const auto affordable =
      static_cast<int64_t>(sample_budget / thinned * static_cast<double>(judged.size()));
  const Random random = Random(problem.seed, Stream::sample)[call.draw];
  std::vector<RowGroup> groups;
  for (const int64_t rank : pick(std::ssize(judged), std::max(least, affordable), random)) {
    const int64_t i = judged[rank];
    add_groups(groups, problem, i, pick(problem.num_kv_heads, kv_heads, random[i][0]),
               pick(call.sequences[i].qlen, tokens, random[i][1]));
  }
  return groups;
}

}  // namespace pa
