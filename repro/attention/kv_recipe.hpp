// The values of K or V, as a function of where they go. The host and a GPU both compile this, so
// that either can make the pool and get the same bytes.
#pragma once

#include <bit>
#include <limits>

#include "repro/tensors/element_code.hpp"
#include "repro/tensors/random.hpp"

namespace pa {

/// How many of a page's slots hold tokens. The rest are its tail, of poison or stale values.
struct PageFill {
  int32_t page;
  int32_t tokens;
};

/// All that decides the values of one side of the cache.
struct KvRecipe {
  enum class Draw { uniform, normal, halves };
  enum class Scales { none, token, tensor, page };

  Random live;
  /// A stale slot holds what an earlier sequence left there, not the token that will be appended.
  Random stale;
  Draw draw;
  /// Below 1, magnitudes vary, so that a kernel cannot take a wrong scale unseen.
  float least_gain;
  int32_t heads;
  int32_t slots;
  int32_t head_size;

  Element type;
  float largest;  ///< As largest_value() of the type.
  Scales scales;
  float tensor_bound;  ///< No value at all is larger.

  bool poisons_page0;
  bool poisons_tails;
  bool poisons_tail_scales;
  float garbage;  ///< The magnitude of the values in a tail, or 0 for stale ones.

  constexpr float bound() const { return draw == Draw::normal ? Random::largest_normal : 1.0F; }
  constexpr float gain(Random random) const { return random[-1].between(least_gain, 1); }
  /// The scale of `--kv-scale tensor`.
  constexpr float tensor_scale() const { return tensor_bound / largest; }
};

/// One head of one slot. Its values are drawn, multiplied by a factor, and perhaps poisoned.
class KvToken {
 public:
  struct Scaling {
    float factor = 1;
    float scale = 1;  ///< What is stored beside the values, with scales by token or by page.
  };

  constexpr KvToken(const KvRecipe& recipe, PageFill page, int32_t head, int32_t slot)
      : recipe_(recipe),
        is_in_tail_(slot >= page.tokens),
        is_page_poisoned_(page.page == 0 && recipe.poisons_page0),
        is_in_first_half_(2 * slot < recipe.slots),
        random_((is_in_tail_ ? recipe.stale : recipe.live)[page.page][head][slot]),
        gain_(recipe.gain(recipe.scales == KvRecipe::Scales::page ? recipe.live[page.page][head]
                                                                  : random_)) {}

  constexpr float drawn(uint32_t index) const {
    if (recipe_.draw == KvRecipe::Draw::halves) return is_in_first_half_ ? -1.0F : 1.0F;
    if (recipe_.draw == KvRecipe::Draw::normal) return random_.normal_at(index);
    return random_.uniform_at(index, gain_);
  }

  /// Only scales by token depend on `largest_drawn`, the largest magnitude among the values.
  constexpr Scaling scaling(float largest_drawn) const {
    using enum KvRecipe::Scales;
    if (recipe_.scales == none) return {};
    if (recipe_.scales == tensor)
      return {recipe_.largest / recipe_.tensor_bound, recipe_.tensor_scale()};
    const float bound = recipe_.scales == token ? largest_drawn : recipe_.bound() * gain_;
    Scaling result;
    if (bound > 0) result = {recipe_.largest / bound, bound / recipe_.largest};
    if (is_garbage() && recipe_.scales == token) result.scale = 1e20F;
    if (is_page_poisoned_ || (is_in_tail_ && recipe_.poisons_tail_scales)) result.scale = nan();
    return result;
  }

  constexpr float with_poison(float value) const {
    if (is_nan()) return nan();
    if (!is_garbage()) return value;
    return std::bit_cast<int32_t>(value) < 0 ? -recipe_.garbage : recipe_.garbage;
  }

  /// On the host: all its values at once, ready to be encoded. Returns their scale.
  float fill(std::span<float> values) const;

 private:
  static constexpr float nan() { return std::numeric_limits<float>::quiet_NaN(); }
  constexpr bool is_garbage() const { return is_in_tail_ && recipe_.garbage > 0; }
  constexpr bool is_nan() const {
    return is_page_poisoned_ || (is_in_tail_ && recipe_.poisons_tails);
  }

  const KvRecipe& recipe_;
  bool is_in_tail_;
  bool is_page_poisoned_;
  bool is_in_first_half_;
  Random random_;
  float gain_;
};

struct Problem;
enum class Side;

KvRecipe kv_recipe(const Problem& problem, Side side);

}  // namespace pa
