#include "repro/attention/kv_recipe.hpp"

#include <algorithm>

#include "repro/attention/cache_layout.hpp"

namespace pa {
namespace {

KvRecipe::Draw draw_of(Pattern pattern) {
  if (pattern == Pattern::halves) return KvRecipe::Draw::halves;
  return pattern == Pattern::normal ? KvRecipe::Draw::normal : KvRecipe::Draw::uniform;
}

float least_gain_of(Pattern pattern, Side side) {
  if (pattern == Pattern::uniform || pattern == Pattern::normal || pattern == Pattern::halves)
    return 1;
  return side == Side::k ? 0.7F : 0.4F;
}

KvRecipe::Scales scales_of(std::optional<KvScale> scale) {
  if (!scale) return KvRecipe::Scales::none;
  if (scale == KvScale::tensor) return KvRecipe::Scales::tensor;
  return scale == KvScale::token ? KvRecipe::Scales::token : KvRecipe::Scales::page;
}

/// As large as the type holds, but so that a dot product in fp32 still stays finite.
float garbage_in(Element type) {
  if (size_of(type) == 1) return largest_value(type);
  return type == Element::fp16 ? 60'000 : 1e30F;
}

}  // namespace

KvRecipe kv_recipe(const Problem& problem, Side side) {
  const bool is_k = lies_in_k(problem, side);
  const bool serves_as_v = !is_k || problem.mla;
  KvRecipe recipe{.live = Random(problem.seed, is_k ? Stream::k : Stream::v),
                  .stale = Random(problem.seed, is_k ? Stream::stale_k : Stream::stale_v),
                  .draw = draw_of(problem.inputs),
                  .least_gain = least_gain_of(problem.inputs, is_k ? Side::k : Side::v),
                  .heads = static_cast<int32_t>(problem.num_kv_heads),
                  .slots = static_cast<int32_t>(problem.block_size),
                  .head_size = static_cast<int32_t>(is_k ? problem.head_size : problem.v_size()),
                  .type = problem.kv_type,
                  .largest = largest_value(problem.kv_type),
                  .scales = scales_of(problem.kv_scale),
                  .poisons_page0 = problem.poisons(Poison::page0),
                  .poisons_tails = (is_k && problem.poisons(Poison::k_tail)) ||
                                   (serves_as_v && problem.poisons(Poison::v_tail)),
                  .poisons_tail_scales =
                      problem.poisons(Poison::scale_tail) && problem.kv_scale == KvScale::token,
                  .garbage = problem.poisons(Poison::garbage) ? garbage_in(problem.kv_type) : 0};
  // K's and V's differ, so that a kernel cannot swap their scales unseen.
  recipe.tensor_bound = recipe.bound() * (is_k ? 1.0F : 2.0F);
  return recipe;
}

float KvToken::fill(std::span<float> values) const {
  if (recipe_.draw == KvRecipe::Draw::halves) {
    std::ranges::fill(values, drawn(0));
  } else if (recipe_.draw == KvRecipe::Draw::normal) {
    random_.fill_normal(values);
  } else {
    random_.fill_uniform(values, gain_);
  }
  const bool is_by_token = recipe_.scales == KvRecipe::Scales::token;
  const auto [factor, scale] = scaling(is_by_token ? largest_magnitude(values) : 0);
  if (factor != 1) multiply(values, factor);
  if (is_nan() || is_garbage()) {
    for (float& value : values) value = with_poison(value);
  }
  return scale;
}

}  // namespace pa
