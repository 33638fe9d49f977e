// A fault in words, with its command.
#pragma once

#include "sweep/audit/fault.hpp"

namespace pa::sweep::audit {

/// `device` is what the user asked for: a command is not tied to the one that the audit came to
/// use. It may run more cases, to measure a stray access.
Finding finding_of(Examiner& examiner, const KnownFault& fault, const DeviceChoice& device);

}  // namespace pa::sweep::audit
