// `--fit`: a value that the binary takes for each size and type that a case does not give.
#pragma once

#include "repro/family/resolver.hpp"

namespace pa {

/// The case with every such field set, and `fit` off. When no choice makes the kernel take it, this
/// is the case that came nearest, whose own SKIP or ERROR says why. Throws UsageError when what was
/// given rules out every shape.
Case fit_case(const Case& asked, Resolver& resolver);

}  // namespace pa
