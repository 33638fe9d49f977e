#include "repro/check/limits.hpp"

#include <algorithm>
#include <array>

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
Limit limit_of(DType type) {
  switch (type) {
    case DType::fp16:
    case DType::fp32:
      return {{3e-3, 3e-3, 3e-3}, 0x1p-11};
    case DType::bf16:
      return {{1e-2, 1e-2, 1e-2}, 0x1p-9};
    case DType::int8:
      return {{0.04, 0.1, 0.16}, 0x1p-8};
    case DType::fp8_e5m2:
      return {{0.2, 0.2, 0.32}, 0x1p-8};
    default:
      return {{0.1, 0.1, 0.16}, 0x1p-8};
  }
}

Spread spread_of(const Case& c) {
  if (c.inputs == Pattern::normal || !c.load.empty()) return Spread::wide;
  return c.inputs == Pattern::uniform ? Spread::flat : Spread::probes;
}

}  // namespace

double underflow_step(const Case& c) {
  return c.sinks && (c.dtype == DType::fp16 || c.kv_dtype == DType::fp16) ? 0x1p-24 : 0;
}

double row_limit(const Case& c, double peak_logit) {
  const auto spread = static_cast<size_t>(spread_of(c));
  const Limit q = limit_of(c.dtype);
  const Limit kv = limit_of(c.kv_dtype);
  // Up to a logit of 2 the base covers it. The ceiling keeps an output of zeros a failure.
  const double growth = std::max(q.per_logit, kv.per_logit) * std::max(peak_logit - 2, 0.0);
  return std::min(std::max(q.base.at(spread), kv.base.at(spread)) + growth, 0.45);
}

}  // namespace pa
