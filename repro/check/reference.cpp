#include "repro/check/reference.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "repro/attention/query.hpp"
#include "repro/tensors/vectorise.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

/// Products are summed in float over this many tokens, and in double from one tile to the next.
constexpr int64_t tile = 64;
using Strip = std::array<float, tile>;

/// The sum over i of weights[i] times the `tile` floats at rows[i * stride].
PA_VECTORISED Strip combine(std::span<const float> weights, const float* rows, int64_t stride) {
  Strip sum{};
  for (const float weight : weights) {
#pragma GCC unroll 64
    for (int64_t j = 0; j < tile; ++j) sum[j] += weight * rows[j];
    rows += stride;
  }
  return sum;
}

template <class Sum>
[[gnu::always_inline]] inline Sum sum_of_squares(const float* values, int64_t padded_size) {
  std::array<Sum, 16> sums{};
  for (int64_t i = 0; i < padded_size; i += 16) {
    for (int64_t j = 0; j < 16; ++j) sums[j] += Sum{values[i + j]} * values[i + j];
  }
  Sum total = 0;
  for (const Sum sum : sums) total += sum;
  return total;
}

/// The square of a bf16 can be too small or too large for a float.
PA_VECTORISED double squared_norm(const float* values, int64_t padded_size) {
  const auto quick = sum_of_squares<float>(values, padded_size);
  return quick > 1e-30F && quick < 1e30F ? quick : sum_of_squares<double>(values, padded_size);
}

/// The K and V of up to `tile` tokens in a row.
struct Tile {
  explicit Tile(const Problem& problem)
      : padded_size(round_up(problem.v_size(), tile)),
        k(problem.head_size * tile),
        v(tile * padded_size),
        key(problem.head_size) {}

  void load(const Call& call, const Sequence& sequence, int64_t kv_head, TokenSpan tokens) {
    span = tokens;
    for (int64_t i = 0; i < span.end - span.begin; ++i) {
      call.read_kv(Side::k, sequence, kv_head, span.begin + i, key);
      for (size_t d = 0; d < key.size(); ++d) k[d * tile + i] = key[d];
      const auto value = std::span(v).subspan(i * padded_size, call.problem.v_size());
      if (call.problem.mla) {
        std::copy_n(key.begin(), value.size(), value.begin());
      } else {
        call.read_kv(Side::v, sequence, kv_head, span.begin + i, value);
      }
      v_squared[i] = squared_norm(&v[i * padded_size], padded_size);
    }
  }

  TokenSpan span{};
  int64_t padded_size;
  std::vector<float> k;  // [dim][token]
  std::vector<float> v;  // [token][dim]
  std::vector<float> key;
  std::array<double, tile> v_squared{};
};

/// One row's softmax, accumulated tile by tile relative to the largest logit so far.
class RowSum {
 public:
  RowSum(const Call& call, const Sequence& sequence, int64_t token, int64_t head,
         std::optional<TokenSpan> keys)
      : call_(call),
        token_(token),
        head_(head),
        position_(sequence.position(token)),
        visible_(keys.value_or(sequence.visible(token, call.problem.window))),
        has_sink_(!call.sinks.empty() && !keys),
        q_(call.problem.head_size),
        total_(round_up(call.problem.v_size(), tile)) {
    read_query(call, sequence, token, head, q_);
  }

  TokenSpan visible() const { return visible_; }

  void add(const Tile& from) {
    const int64_t begin = std::max(visible_.begin, from.span.begin) - from.span.begin;
    const int64_t end = std::min(visible_.end, from.span.end) - from.span.begin;
    if (begin >= end) return;
    const Strip dots = combine(q_, from.k.data(), tile);
    const double scale = call_.problem.logit_scale();
    std::array<double, tile> logits{};
    double peak = peak_;
    for (int64_t i = begin; i < end; ++i) {
      logits[i] = logit(dots[i] * scale, from.span.begin + i);
      peak = std::max(peak, logits[i]);
    }
    raise_peak(peak);

    Strip weights{};
    for (int64_t i = begin; i < end; ++i) {
      weights[i] = std::exp(static_cast<float>(logits[i] - peak));
      sum_ += weights[i];
      unweighted_squares_ += from.v_squared[i];
      squares_ += static_cast<double>(weights[i]) * weights[i] * from.v_squared[i];
    }
    for (int64_t d = 0; d < from.padded_size; d += tile) {
      const Strip part = combine({&weights[begin], static_cast<size_t>(end - begin)},
                                 &from.v[begin * from.padded_size + d], from.padded_size);
      for (int64_t j = 0; j < tile; ++j) total_[d + j] += part[j];
    }
  }

  ReferenceRow finish() const {
    const double sink = has_sink_ ? std::exp(call_.sinks[head_] - peak_) : 0;
    const int64_t size = call_.problem.v_size();
    ReferenceRow row{
        .token = token_,
        .head = head_,
        .values = std::vector<float>(size),
        .sensitivity = std::sqrt(unweighted_squares_) + std::sqrt(static_cast<double>(size)),
        .peak_logit = peak_magnitude_,
        .log_sum_exp = peak_ + std::log(sum_ + sink)};
    double norm = 0;
    for (int64_t d = 0; d < size; ++d) {
      row.values[d] = static_cast<float>(total_[d] / (sum_ + sink));
      norm += total_[d] * total_[d];
    }
    row.magnitude = std::sqrt(std::max(norm, squares_)) / (sum_ + sink);
    return row;
  }

 private:
  double logit(double value, int64_t key_position) {
    if (const double cap = call_.problem.soft_cap; cap > 0) value = cap * std::tanh(value / cap);
    peak_magnitude_ = std::max(peak_magnitude_, std::abs(value));
    if (call_.slopes.empty()) return value;
    return value - call_.slopes[head_] * static_cast<double>(position_ - key_position);
  }

  void raise_peak(double peak) {
    if (peak == peak_) return;
    const double factor = std::exp(peak_ - peak);
    for (double& value : total_) value *= factor;
    sum_ *= factor;
    squares_ *= factor * factor;
    peak_ = peak;
  }

  const Call& call_;
  int64_t token_;
  int64_t head_;
  int64_t position_;
  TokenSpan visible_;
  bool has_sink_;
  std::vector<float> q_;
  std::vector<double> total_;
  double peak_ = -HUGE_VAL;
  double peak_magnitude_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double unweighted_squares_ = 0;
};

}  // namespace

std::vector<ReferenceRow> reference_rows(const Call& call, const RowGroup& group,
                                         std::optional<TokenSpan> keys) {
  const Problem& problem = call.problem;
  const Sequence& sequence = call.sequences[group.sequence];
  std::vector<int64_t> heads = group.heads;
  if (heads.empty()) {
    heads.resize(problem.gqa());
    std::iota(heads.begin(), heads.end(), group.kv_head * problem.gqa());
  }
  std::vector<RowSum> sums;
  for (const int64_t token : group.tokens) {
    for (const int64_t head : heads) sums.emplace_back(call, sequence, token, head, keys);
  }
  const int64_t end = sums.back().visible().end;
  Tile kv(problem);
  for (int64_t start = sums.front().visible().begin; start < end; start += tile) {
    kv.load(call, sequence, group.kv_head, {start, std::min(start + tile, end)});
    for (RowSum& sum : sums) sum.add(kv);
  }
  std::vector<ReferenceRow> rows;
  rows.reserve(sums.size());
  for (const RowSum& sum : sums) rows.push_back(sum.finish());
  return rows;
}

ReferenceRow reference_row(const Call& call, const RowId& row) {
  return reference_rows(call,
                        {row.sequence, row.head / call.problem.gqa(), {row.token}, {row.head}})
      .front();
}

}  // namespace pa
