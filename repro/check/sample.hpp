// Which rows of a call are compared with the reference.
#pragma once

#include "repro/check/reference.hpp"

namespace pa {

/// Every row of every sequence that is judged, in order of sequence.
std::vector<RowGroup> all_rows(const Call& call);

/// Every row when that is cheap. Otherwise a seeded sample that holds the first and last sequence,
/// with the first and last token and KV head of each. It differs from call to call.
std::vector<RowGroup> sampled_rows(const Call& call);

}  // namespace pa
