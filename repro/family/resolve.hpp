// From a case as it was asked for to the problem that one kernel runs on one chip. Nothing here
// allocates a tensor or needs a device.
#pragma once

#include "repro/case/case.hpp"
#include "repro/device/chip.hpp"
#include "repro/family/kernel.hpp"

namespace pa {

/// Settles each `auto`, the flavour of `fp8` and the pool, for a kernel that runs `calls`. Throws
/// Refusal when it does not list a type, a layout or a feature that those calls need.
Problem resolve(const Case& c, const Kernel& kernel, const Chip& chip, CallRange calls);

/// For a kernel that takes over later calls of a problem. Throws as resolve() does.
void require_support(const Problem& problem, const Kernel& kernel, const Chip& chip,
                     CallRange calls);

/// `c` with what its `auto` and `fp8` stood for in `problem`.
Case as_resolved(Case c, const Problem& problem);

}  // namespace pa
