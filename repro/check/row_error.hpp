// How far one row of the output is from a reference, and how far it may be.
#pragma once

#include <span>
#include <vector>

#include "repro/check/reference.hpp"

namespace pa {

/// What the kernel left for one head of one token.
struct RowOutput {
  std::vector<float> values;
  float log_sum_exp = 0;  ///< With `--lse`.
};

RowOutput read_output(const Call& call, const RowId& row);

struct RowError {
  double error = 0;
  double limit = 0;

  /// Above 1, it fails.
  double ratio() const { return error == 0 ? 0 : error / limit; }
};

RowError error_of_values(const Problem& problem, std::span<const float> values,
                         const ReferenceRow& reference);
RowError error_of_log_sum(const Problem& problem, float value, const ReferenceRow& reference);

/// That of a sequence's rows taken together. 0 where they are too few, or the limits are the
/// user's.
RowError error_of_sequence(const Problem& problem, std::span<const RowError> rows);

/// True with `--atol` or `--rtol`, which make the error of values an absolute one.
bool has_own_limits(const Problem& problem);

}  // namespace pa
