#include "repro/attention/query.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "repro/attention/packed_head.hpp"
#include "repro/tensors/random.hpp"
#include "support/bytes.hpp"
#include "support/parallel.hpp"

namespace pa {
namespace {

enum class Aim { flat, first, last, before_first, after_last, anywhere, over_cap };

/// The aims that a pattern's rows take in turn.
std::vector<Aim> aims_of(const Problem& problem) {
  using enum Aim;
  switch (problem.inputs) {
    case Pattern::probes:
      return {flat,         last,     after_last, first,
              before_first, anywhere, flat,       problem.soft_cap > 0 ? over_cap : anywhere};
    case Pattern::first:
      return {first};
    case Pattern::last:
      return {last};
    case Pattern::mask_edges:
      return {last, after_last, first, before_first};
    default:
      return {flat};
  }
}

/// The odd steps move each aim to another head from one token, sequence or call to the next.
Aim aim_of(const Call& call, std::span<const Aim> aims, const RowId& row) {
  const int64_t step = row.token + row.sequence + call.draw * (std::ssize(call.sequences) | 1);
  return aims[(row.head + step * (call.problem.num_q_heads | 1)) % std::ssize(aims)];
}

float dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}

class RowMaker {
 public:
  RowMaker(const Call& call, const Sequence& sequence)
      : call_(call),
        problem_(call.problem),
        sequence_(sequence),
        row_(problem_.head_size),
        key_(problem_.head_size) {}

  std::span<const float> make(int64_t token, int64_t head, Aim aim) {
    const Random random =
        Random(problem_.seed, Stream::q)[call_.draw][sequence_.first_token + token][head];
    aimed_at_.reset();
    if (aim != Aim::flat && sequence_.ctx > 0)
      aimed_at_ = probe(token, head / problem_.gqa(), aim, random);
    if (!aimed_at_) {
      if (problem_.inputs == Pattern::halves) {
        std::ranges::fill(row_, 1.0F);
      } else if (problem_.inputs == Pattern::normal) {
        random.fill_normal(row_);
      } else {
        random.fill_uniform(row_, 1);
      }
    }
    return row_;
  }

  /// The token that the last row points along.
  std::optional<int64_t> aimed_at() const { return aimed_at_; }

 private:
  /// Where the aimed-at token does not exist, any visible one does instead.
  int64_t target(TokenSpan span, Aim aim, Random random) const {
    if (aim == Aim::first) return span.begin;
    if (aim == Aim::last) return span.end - 1;
    if (aim == Aim::before_first && span.begin > 0) return span.begin - 1;
    // The slot after the sequence's last token exists unless the page is full.
    if (aim == Aim::after_last && span.end < round_up(sequence_.ctx, problem_.block_size))
      return span.end;
    return span.begin + random.below(span.end - span.begin);
  }

  /// Returns the target, or nothing when that is poisoned.
  std::optional<int64_t> probe(int64_t token, int64_t kv_head, Aim aim, Random random) {
    const TokenSpan span = sequence_.visible(token, problem_.window);
    const int64_t aimed_at = target(span, aim, random[0]);
    if (aimed_at >= sequence_.ctx && problem_.poisons(Poison::garbage)) return std::nullopt;
    call_.read_kv(Side::k, sequence_, kv_head, aimed_at, key_);
    row_ = key_;
    // About the logarithm of the number of tokens: as much weight as all the others together.
    float logit =
        1 + 0.7F * static_cast<float>(std::bit_width(static_cast<uint64_t>(span.end - span.begin)));
    if (aim == Aim::over_cap) {
      // Two tokens far above the cap share the weight. Without the cap, the first takes it all.
      call_.read_kv(Side::k, sequence_, kv_head, target(span, aim, random[1]), row_);
      for (size_t i = 0; i < row_.size(); ++i) row_[i] = key_[i] + 0.75F * row_[i];
      logit = 4 * static_cast<float>(std::min(problem_.soft_cap, 100.0));
    }
    const auto size = static_cast<float>(problem_.head_size);
    const float overlap = dot(row_, key_);
    if (!std::isfinite(overlap)) return std::nullopt;
    const float inverse_scale =
        problem_.softmax_scale ? static_cast<float>(1 / *problem_.softmax_scale) : std::sqrt(size);
    const float factor = logit * inverse_scale / std::max(overlap, size / 16);
    for (float& value : row_) value *= factor;
    return aimed_at;
  }

  const Call& call_;
  const Problem& problem_;
  const Sequence& sequence_;
  std::vector<float> row_;
  std::vector<float> key_;
  std::optional<int64_t> aimed_at_;
};

/// Calls `store(sequence, token, head, values)` for each row, on several threads.
template <class Store>
void make_rows(const Call& call, int threads, Store store) {
  const auto aims = aims_of(call.problem);
  const int64_t heads = call.problem.num_q_heads;
  const bool small = call.tensors.at("Q").buffer->bytes().size() < 4 * MiB;
  parallel_for(std::ssize(call.sequences), small ? 1 : threads, [&](int64_t index) {
    const Sequence& sequence = call.sequences[index];
    RowMaker maker(call, sequence);
    for (int64_t token = 0; token < sequence.qlen; ++token) {
      for (int64_t head = 0; head < heads; ++head) {
        const Aim aim = aim_of(call, aims, {index, token, head});
        store(sequence, token, head, maker.make(token, head, aim));
      }
    }
  });
}

std::string_view role_of(int64_t target, Aim aim, TokenSpan visible, int64_t ctx) {
  if (aim == Aim::over_cap) return "one of two whose logits are far above the soft cap";
  if (target >= ctx) return "the first slot past the context";
  if (target >= visible.end) return "the first that its mask should hide";
  if (target < visible.begin) return "the last before its window";
  if (aim == Aim::first) return "the first that it should see";
  if (aim == Aim::last) return "the last that it should see";
  return "a random one that it should see";
}

PackedHead packed_row(const Call& call, const Sequence& sequence, int64_t token, int64_t head) {
  const Packing packing = packing_of(call.problem.kv_layout);
  std::byte* row = row_of(call.tensors.at("Q"), sequence, token, head);
  return {packing, call.problem.q_type, row, row + packing.coded_values,
          row_of(call.tensors.at("q_rope"), sequence, token, head)};
}

/// One scale serves all of Q, so it is known only once every row is.
void fill_scaled_query(const Call& call, int threads) {
  const Tensor& q = call.tensors.at("Q");
  const int64_t token_size = q.shape[1] * q.shape[2];
  std::vector<float> all(element_count(q.shape));
  make_rows(call, threads, [&](const Sequence& sequence, int64_t token, int64_t head, auto values) {
    std::ranges::copy(values,
                      &all[(sequence.first_token + token) * token_size + head * q.shape[2]]);
  });
  // With room to spare, so that it differs from the scale of K and a kernel cannot swap them
  // unseen.
  const float scale = 1.5F * std::max(largest_magnitude(all), 1e-20F) / largest_value(q.type());
  encode(Element::fp32, {&scale, 1}, call.tensors.at("q_scale").at(0));
  multiply(all, 1 / scale);
  for (int64_t token = 0; token < q.shape[0]; ++token)
    encode(q.type(), std::span(all).subspan(token * token_size, token_size),
           q.at(token * q.strides[0]));
}

}  // namespace

void fill_query(const Call& call, int threads) {
  const Tensor& q = call.tensors.at("Q");
  if (size_of(q.type()) == 1 && !call.problem.packs_q()) return fill_scaled_query(call, threads);
  make_rows(call, threads, [&](const Sequence& sequence, int64_t token, int64_t head, auto values) {
    if (call.problem.packs_q()) {
      packed_row(call, sequence, token, head).store(values);
    } else {
      encode(q.type(), values, row_of(q, sequence, token, head));
    }
  });
}

std::optional<Probe> probe_in(const Call& call, const RowId& row) {
  const Sequence& sequence = call.sequences[row.sequence];
  const Aim aim = aim_of(call, aims_of(call.problem), row);
  RowMaker maker(call, sequence);
  maker.make(row.token, row.head, aim);
  const std::optional<int64_t> target = maker.aimed_at();
  if (!target) return std::nullopt;
  const TokenSpan visible = sequence.visible(row.token, call.problem.window);
  return Probe{*target, role_of(*target, aim, visible, sequence.ctx)};
}

void read_query(const Call& call, const Sequence& sequence, int64_t token, int64_t head,
                std::span<float> values) {
  if (call.problem.packs_q()) return packed_row(call, sequence, token, head).load(values);
  const Tensor& q = call.tensors.at("Q");
  decode(q.type(), row_of(q, sequence, token, head), values);
  if (size_of(q.type()) > 1) return;
  float scale = 0;
  decode(Element::fp32, call.tensors.at("q_scale").at(0), {&scale, 1});
  multiply(values, scale);
}

}  // namespace pa
