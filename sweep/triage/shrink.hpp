#pragma once

#include "repro/case/fields.hpp"
#include "sweep/triage/prober.hpp"

namespace pa::sweep {

/// A case with the same fault as `failing` that no single step makes smaller or plainer.
Case shrink(Prober& prober, Case failing);

/// The fields of `c` that are not at their defaults and that say what the kernel is given, apart
/// from the sizes, which shrink by steps.
std::vector<const Field*> options_in(const Case& c);

}  // namespace pa::sweep
