// What can be said of a wrong output without knowing why it is wrong.
#pragma once

#include <span>

#include "repro/attention/call.hpp"
#include "repro/case/verdict.hpp"

namespace pa {

/// Adds the first bad element of the row that `mismatch` names, and what that row probes.
void describe_row(const Call& call, Mismatch& mismatch);

/// Adds how many rows are wrong, and where they lie among those that were compared.
void describe_pattern(const Call& call, std::span<const RowId> wrong,
                      std::span<const RowId> compared, Mismatch& mismatch);

}  // namespace pa
