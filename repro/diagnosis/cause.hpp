// Names what went wrong with an output, where its numbers show it.
//
// A guess is attention with one mistake in it, such as a mask that is off by one. It is computed
// for some rows around the one that failed, and stands only if the check would pass those rows
// against it. Of the guesses that stand, the nearest is the cause.
#pragma once

#include <optional>

#include "repro/attention/call.hpp"
#include "repro/case/verdict.hpp"

namespace pa {

/// For a row whose values or log-sum-exp are finite and wrong.
std::optional<Cause> find_cause(const Call& call, const RowId& failing);

/// For a sequence that is right once the slots after its last token hold no poison.
Cause tail_leak(const Call& call, int64_t sequence);

}  // namespace pa
