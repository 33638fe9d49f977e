// Guesses in which one range of KV positions is lost, or read from elsewhere.
//
// There are too many ranges to weigh each. The suspect is the one without which the failing token's
// rows point most nearly the way that the output does. It is found among coarse cuts, and then
// among finer ones near its ends.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "repro/diagnosis/guesses.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

constexpr int64_t most_coarse_cuts = 128;
constexpr int64_t refinement = 16;
constexpr size_t most_other_pages = 64;

using Vector = std::vector<double>;

/// By cut, the sum of weight times V over the tokens before it.
std::vector<Vector> running_sums(Evidence& evidence, const std::vector<int64_t>& cuts,
                                 size_t head) {
  const int64_t token = evidence.failing().token;
  const ReferenceRow& right = evidence.rows().at(token)[head].right;
  std::vector<Vector> sums{Vector(right.values.size())};
  for (size_t i = 1; i < cuts.size(); ++i) {
    const ReferenceRow& part = evidence.part(token, {cuts[i - 1], cuts[i]})[head];
    const double weight = std::exp(part.log_sum_exp - right.log_sum_exp);
    Vector sum = sums.back();
    for (size_t d = 0; d < sum.size(); ++d) sum[d] += weight * part.values[d];
    sums.push_back(std::move(sum));
  }
  return sums;
}

/// The squared cosine between `output` and the sum without the tokens from one cut to another,
/// times the squared norm of `output`.
double likeness(std::span<const float> output, const std::vector<Vector>& sums, size_t from,
                size_t to) {
  double dot = 0;
  double squares = 0;
  for (size_t d = 0; d < output.size(); ++d) {
    const double kept = sums[from][d] + (sums.back()[d] - sums[to][d]);
    dot += kept * output[d];
    squares += kept * kept;
  }
  return dot > 0 ? dot * dot / squares : 0;
}

TokenSpan likeliest_between(Evidence& evidence, const std::vector<int64_t>& cuts) {
  const auto& rows = evidence.rows().at(evidence.failing().token);
  std::vector<double> scores(cuts.size() * cuts.size());
  for (size_t head = 0; head < rows.size(); ++head) {
    const std::vector<float>& output = rows[head].output.values;
    const double squares = std::inner_product(output.begin(), output.end(), output.begin(), 1e-300);
    const std::vector<Vector> sums = running_sums(evidence, cuts, head);
    for (size_t from = 0; from < cuts.size(); ++from) {
      for (size_t to = from + 1; to < cuts.size(); ++to)
        scores[from * cuts.size() + to] += likeness(output, sums, from, to) / squares;
    }
  }
  const size_t best = std::ranges::max_element(scores) - scores.begin();
  return {cuts[best / cuts.size()], cuts[best % cuts.size()]};
}

TokenSpan suspect_range(Evidence& evidence) {
  const TokenSpan visible = evidence.visible(evidence.failing().token);
  int64_t step = 1;
  while ((visible.end - visible.begin) / step > most_coarse_cuts) step *= 2;
  for (std::vector<TokenSpan> places{visible};;) {
    std::set<int64_t> cuts{visible.begin, visible.end};
    for (const TokenSpan place : places) {
      for (int64_t cut = round_up(std::max(place.begin, visible.begin), step);
           cut <= std::min(place.end, visible.end); cut += step)
        cuts.insert(cut);
    }
    const TokenSpan best = likeliest_between(evidence, {cuts.begin(), cuts.end()});
    if (step == 1) return best;
    places = {{best.begin - step, best.begin + step}, {best.end - step, best.end + step}};
    step = ceil_div(step, refinement);
  }
}

/// What a query token's rows take from `keys`, in place of what they should. Empty for nothing.
using StandIn = std::function<TokenRows(int64_t token, TokenSpan keys)>;

/// The range that is at fault for a query token.
using RangeOf = std::function<TokenSpan(int64_t token)>;

void weigh_range(Evidence& evidence, const RangeOf& range_of, Cause cause,
                 const StandIn& stand_in) {
  evidence.weigh(std::move(cause), [&](int64_t token) {
    const TokenSpan visible = evidence.visible(token);
    const TokenSpan range = range_of(token);
    const TokenSpan within{std::clamp(range.begin, visible.begin, visible.end),
                           std::clamp(range.end, visible.begin, visible.end)};
    std::vector<TokenRows> parts;
    for (const TokenSpan keys :
         {TokenSpan{visible.begin, within.begin}, {within.end, visible.end}}) {
      if (keys.begin < keys.end) parts.push_back(evidence.part(token, keys));
    }
    if (within.begin < within.end) parts.push_back(stand_in(token, within));
    std::erase_if(parts, [](const TokenRows& part) { return part.empty(); });
    return evidence.merged(parts);
  });
}

/// The same positions for every query token. A range that runs to the end of what the failing one
/// sees does so for the others too.
RangeOf in_place(const Evidence& evidence, TokenSpan range) {
  const TokenSpan seen = evidence.visible(evidence.failing().token);
  if (range.end == seen.end) range.end = evidence.sequence().ctx;
  if (range.begin == seen.begin) range.begin = 0;
  return [range](int64_t /*token*/) { return range; };
}

/// As far from each query token as `range` is from the failing one, as a mask's would be.
RangeOf moving(const Evidence& evidence, TokenSpan range) {
  const bool is_from_start = range.begin == evidence.visible(evidence.failing().token).begin;
  return [=, own = evidence.failing().token](int64_t token) {
    return TokenSpan{is_from_start ? 0 : range.begin + token - own, range.end + token - own};
  };
}

/// Splits differ from kernel to kernel, but not by much.
bool is_like_a_split(const Evidence& evidence, TokenSpan range) {
  const TokenSpan visible = evidence.visible(evidence.failing().token);
  const int64_t splits = evidence.call().problem.kv_splits;
  const int64_t even = ceil_div(visible.end - visible.begin, splits);
  const int64_t length = range.end - range.begin;
  return splits > 1 && length < 2 * even && 2 * length > even;
}

void guess_lost(Evidence& evidence, TokenSpan range) {
  const bool is_split = is_like_a_split(evidence, range);
  const auto cause = [&](const std::string& effect) {
    const std::string text = fmt::format("{} {}", tokens_text(range), effect);
    if (!is_split) return cause_in("lost-tokens", range, text);
    return cause_in("lost-split", range, "one split is lost: " + text);
  };
  for (const RangeOf& range_of : {in_place(evidence, range), moving(evidence, range)}) {
    weigh_range(evidence, range_of, cause(verb_for(range, "gets", "get") + " no weight"),
                [](int64_t /*token*/, TokenSpan /*keys*/) { return TokenRows(); });
  }
  weigh_range(
      evidence, in_place(evidence, range),
      cause(verb_for(range, "takes weight, but adds", "take weight, but add") + " no value"),
      [&](int64_t token, TokenSpan keys) { return without_values(evidence.part(token, keys)); });
  weigh_range(evidence, in_place(evidence, range),
              cause_in("zeros", range,
                       fmt::format("the K and V of {} are read as zeros", tokens_text(range))),
              [&](int64_t token, TokenSpan keys) {
                return as_zeros(evidence.part(token, keys), keys.end - keys.begin);
              });
}

/// By id, whose they are: the failing sequence's first, and as many of the others as is quick.
std::map<int64_t, std::string> pages_in_use(const Evidence& evidence, int64_t position) {
  const Call& call = evidence.call();
  std::map<int64_t, std::string> pages;
  const auto add = [&](int64_t sequence, int64_t at) {
    const std::vector<int64_t>& own = call.sequences[sequence].pages;
    if (at >= 0 && at < std::ssize(own))
      pages.emplace(own[at], fmt::format("entry {} of sequence {}", at, sequence));
  };
  add(evidence.failing().sequence, 0);
  for (int64_t distance = 1;
       distance < std::ssize(evidence.sequence().pages) && pages.size() < most_other_pages / 2;
       ++distance) {
    add(evidence.failing().sequence, position - distance);
    add(evidence.failing().sequence, position + distance);
  }
  for (int64_t i = 0; i < std::ssize(call.sequences) && pages.size() < most_other_pages; ++i)
    add(i, position);
  return pages;
}

void guess_other_page(Evidence& evidence, int64_t position) {
  const int64_t size = evidence.call().problem.block_size;
  const TokenSpan range{position * size, std::min((position + 1) * size, evidence.sequence().ctx)};
  Call changed = evidence.call();
  for (const auto& [id, whose] : pages_in_use(evidence, position)) {
    changed.sequences[evidence.failing().sequence].pages[position] = id;
    const std::string text =
        fmt::format("{} {} read from page {} ({}), not from page {}", tokens_text(range),
                    verb_for(range, "is", "are"), id, whose, evidence.sequence().pages[position]);
    weigh_range(
        evidence, [&](int64_t /*token*/) { return range; }, cause_in("other-pages", range, text),
        [&](int64_t token, TokenSpan keys) { return evidence.rows_in(changed, token, keys); });
  }
}

}  // namespace

void guess_at_ranges(Evidence& evidence) {
  const TokenSpan range = suspect_range(evidence);
  if (range.begin == range.end) return;
  guess_lost(evidence, range);
  guess_other_page(evidence,
                   std::midpoint(range.begin, range.end - 1) / evidence.call().problem.block_size);
}

}  // namespace pa
