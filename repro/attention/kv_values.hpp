// The values of K or V before they are quantised, for each `--inputs` pattern.
#pragma once

#include <algorithm>
#include <span>

#include "repro/attention/cache_layout.hpp"
#include "repro/tensors/random.hpp"

namespace pa {

class KvValues {
 public:
  KvValues(const Problem& problem, Side side)
      : problem_(problem),
        side_(side),
        live_(problem.seed, side == Side::k ? Stream::k : Stream::v),
        stale_(problem.seed, side == Side::k ? Stream::stale_k : Stream::stale_v) {}

  /// A stale slot holds what an earlier sequence left there, not the token that will be appended.
  void fill(int64_t page, int64_t head, int64_t slot, bool is_stale,
            std::span<float> values) const {
    const Random token = (is_stale ? stale_ : live_)[page][head][slot];
    if (problem_.inputs == Pattern::halves) {
      std::ranges::fill(values, 2 * slot < problem_.block_size ? -1.0F : 1.0F);
    } else if (problem_.inputs == Pattern::normal) {
      token.fill_normal(values);
    } else {
      token.fill_uniform(
          values, problem_.kv_scale == KvScale::page ? gain(live_[page][head]) : gain(token));
    }
  }

  /// No value of this head in this page is larger.
  float page_bound(int64_t page, int64_t head) const { return bound() * gain(live_[page][head]); }

  /// No value at all is larger. K's and V's differ, so that a kernel cannot swap them unseen.
  float tensor_bound() const { return bound() * (side_ == Side::k ? 1.0F : 2.0F); }

  /// The scale of `--kv-scale tensor`.
  float tensor_scale() const { return tensor_bound() / largest_value(problem_.kv_type); }

 private:
  float bound() const { return problem_.inputs == Pattern::normal ? Random::largest_normal : 1; }

  /// The peaked patterns vary the magnitude, so that a kernel cannot take a wrong scale unseen.
  float gain(Random random) const {
    const Pattern pattern = problem_.inputs;
    if (pattern == Pattern::uniform || pattern == Pattern::normal || pattern == Pattern::halves)
      return 1;
    return random[-1].between(side_ == Side::k ? 0.7F : 0.4F, 1);
  }

  const Problem& problem_;
  Side side_;
  Random live_;
  Random stale_;
};

}  // namespace pa
