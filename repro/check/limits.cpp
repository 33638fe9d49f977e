#include "repro/check/limits.hpp"

#include <algorithm>

namespace pa {
namespace {

struct Limit {
  double base;
  double per_logit;
};

// Kernels for 8-bit caches requantise Q and the probabilities, and that error is their own. fp32 is
// held to fp16's limit, since matrix units commonly run it with 10 bits of mantissa (TF32).
Limit limit_of(DType type, bool flat_inputs) {
  switch (type) {
    case DType::fp16:
    case DType::fp32:
      return {3e-3, 0x1p-11};
    case DType::bf16:
      return {1e-2, 0x1p-9};
    case DType::int8:
      return {flat_inputs ? 4e-2 : 1e-1, 0x1p-8};
    case DType::fp8_e5m2:
      return {2e-1, 0x1p-8};
    default:
      return {1e-1, 0x1p-8};
  }
}

}  // namespace

double row_limit(const Case& c, double peak_logit) {
  const bool flat_inputs = c.inputs == Pattern::uniform && c.load.empty();
  const Limit q = limit_of(c.dtype, flat_inputs);
  const Limit kv = limit_of(c.kv_dtype, flat_inputs);
  // Up to a logit of 2 the base covers it. The ceiling keeps an output of zeros a failure.
  const double growth = std::max(q.per_logit, kv.per_logit) * std::max(peak_logit - 2, 0.0);
  return std::min(std::max(q.base, kv.base) + growth, 0.45);
}

}  // namespace pa
