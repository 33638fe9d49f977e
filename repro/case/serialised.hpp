// Some of a case's calls as a case of their own, with the same inputs, one at a time.
#pragma once

#include "repro/case/case.hpp"

namespace pa {

/// With `--decode-steps` it is all the calls, since each step needs those before it. With
/// `--same-inputs` it has one more before them, whose output they must match.
Case serialised(Case c, CallRange calls);

/// The same for one call, with its shape spelled out in place of `--mix` or `--replay`.
Case call_alone(const Case& whole, int64_t call);

}  // namespace pa
