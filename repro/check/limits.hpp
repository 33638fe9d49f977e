// How far a sound kernel's output may be from the reference. docs/check.md has the measurements.
//
// A row's error is the norm of its difference from the reference, over the row's magnitude. It is
// relative, so an output of zeros has an error near 1 at any context length.
#pragma once

#include <span>

#include "repro/attention/problem.hpp"

namespace pa {

/// Rounding a logit changes its weight in proportion to the logit's size, so
/// the limit grows with the row's largest. A description's own limit can only lower it.
double row_limit(const Problem& problem, double peak_logit);

/// For the log-sum-exp, whose error is absolute. Kernels keep it in fp32 whatever the types.
double log_sum_exp_limit(double reference, double peak_logit);

/// A large sink leaves the probabilities and the output so small that fp16 holds them only to
/// within this. 0 for every other case.
double underflow_step(const Problem& problem);

/// What storing these values as `type` can lose among the subnormals, as a norm. There the error of
/// rounding no longer shrinks with the value.
double subnormal_loss(Element type, std::span<const float> values);

/// Errors average out over rows, so a sequence with at least this many is also held to this share
/// of its rows' limits, as a root mean square.
constexpr int64_t rows_for_sequence_limit = 8;
constexpr double sequence_share = 0.6;

}  // namespace pa
