// Finds how far a fault reaches: over context lengths, query lengths and page ids.
#pragma once

#include "sweep/audit/fault.hpp"

namespace pa::sweep::audit {

/// The fault that `reduced` shows. Lengths that one of `known` accounts for do not count towards
/// it.
KnownFault measure_fault(Examiner& examiner, const Trail& trail, const Case& reduced,
                         const std::vector<KnownFault>& known);

}  // namespace pa::sweep::audit
