#include "repro/attention/query.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <numeric>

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
    if (aim == Aim::flat || sequence_.ctx == 0 ||
        !probe(token, head / problem_.gqa(), aim, random)) {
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

  /// False when the target is poisoned.
  bool probe(int64_t token, int64_t kv_head, Aim aim, Random random) {
    const TokenSpan span = sequence_.visible(token, problem_.window);
    call_.read_kv(Side::k, sequence_, kv_head, target(span, aim, random[0]), key_);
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
    if (!std::isfinite(overlap)) return false;
    const float factor = logit * std::sqrt(size) / std::max(overlap, size / 16);
    for (float& value : row_) value *= factor;
    return true;
  }

  const Call& call_;
  const Problem& problem_;
  const Sequence& sequence_;
  std::vector<float> row_;
  std::vector<float> key_;
};

}  // namespace

void fill_query(const Call& call, const Tensor& q, int threads) {
  const auto aims = aims_of(call.problem);
  const int64_t heads = call.problem.num_q_heads;
  const bool small = q.buffer->bytes().size() < 4 * MiB;
  parallel_for(std::ssize(call.sequences), small ? 1 : threads, [&](int64_t index) {
    const Sequence& sequence = call.sequences[index];
    RowMaker maker(call, sequence);
    for (int64_t token = 0; token < sequence.qlen; ++token) {
      for (int64_t head = 0; head < heads; ++head) {
        // The odd steps move each aim to another head from one token, sequence or call to the next.
        const int64_t turn =
            head + (token + index + call.draw * (std::ssize(call.sequences) | 1)) * (heads | 1);
        encode(q.type(), maker.make(token, head, aims[turn % std::ssize(aims)]),
               row_of(q, sequence, token, head));
      }
    }
  });
}

}  // namespace pa
