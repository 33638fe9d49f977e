// From a case that shows a fault to the plainest one that still does, in few runs. It leaves the
// lengths alone, since another length may have another fault.
#pragma once

#include "sweep/audit/examiner.hpp"

namespace pa::sweep::audit {

/// `sequence` is the one at fault, where that is known.
Case reduce(Examiner& examiner, const Trail& trail, Case c, std::optional<size_t> sequence);

}  // namespace pa::sweep::audit
