#include "repro/check/limits.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pa {
namespace {

/// How the inputs spread the weight, which decides how much a kernel's rounding shows.
enum class Spread { flat, probes, wide };

struct Limit {
  std::array<double, 3> base;  ///< By Spread.
  double per_logit;
};

// Kernels for 8-bit caches requantise Q and the probabilities, and that error is their own. fp32 is
// held to fp16's limit, since matrix units commonly run it with 10 bits of mantissa (TF32).
Limit limit_of(Element type) {
  switch (type) {
    case Element::fp16:
    case Element::fp32:
      return {{3e-3, 3e-3, 3e-3}, 0x1p-11};
    case Element::bf16:
      return {{1e-2, 1e-2, 1e-2}, 0x1p-9};
    case Element::int8:
      return {{0.04, 0.1, 0.16}, 0x1p-8};
    case Element::e5m2:
      return {{0.2, 0.2, 0.32}, 0x1p-8};
    default:
      return {{0.1, 0.1, 0.16}, 0x1p-8};
  }
}

Spread spread_of(const Problem& problem) {
  if (problem.inputs == Pattern::normal || problem.is_loaded) return Spread::wide;
  return problem.inputs == Pattern::uniform ? Spread::flat : Spread::probes;
}

}  // namespace

double log_sum_exp_limit(double reference, double peak_logit) {
  return std::max(1e-4, 0x1p-17 * std::max(std::abs(reference), peak_logit));
}

double underflow_step(const Problem& problem) {
  return problem.sinks && (problem.q_type == Element::fp16 || problem.kv_type == Element::fp16)
             ? 0x1p-24
             : 0;
}

double subnormal_loss(Element type, std::span<const float> values) {
  // A whole step, since a kernel that merges splits rounds twice. A GPU may flush the subnormals of
  // the wider types to zero.
  const double least_normal = type == Element::fp16 ? 0x1p-14 : 0x1p-126;
  const double step = type == Element::fp16 ? 0x1p-24 : least_normal;
  const auto count =
      std::ranges::count_if(values, [&](float value) { return std::abs(value) < least_normal; });
  return step * std::sqrt(static_cast<double>(count));
}

double row_limit(const Problem& problem, double peak_logit) {
  const auto spread = static_cast<size_t>(spread_of(problem));
  const Limit q = limit_of(problem.q_type);
  const Limit kv = limit_of(problem.kv_type);
  // Up to a logit of 2 the base covers it. The ceiling keeps an output of zeros a failure.
  const double excess = std::max(peak_logit - 2, 0.0);
  const double growth = std::max(q.per_logit, kv.per_logit) * excess;
  const double usual = std::min(std::max(q.base.at(spread), kv.base.at(spread)) + growth, 0.45);
  if (!problem.error_limit) return usual;
  return std::min(usual, *problem.error_limit + q.per_logit * excess);
}

}  // namespace pa
