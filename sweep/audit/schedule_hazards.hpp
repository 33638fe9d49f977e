// The schedules under which a binary fails a case that it passes under its own.
#pragma once

#include "sweep/audit/examiner.hpp"

namespace pa::sweep::audit {

/// At most one for each schedule. `lone_status` is theirs when there is no earlier version to run.
std::vector<Hazard> schedule_hazards(Examiner& examiner, const std::vector<Case>& cases,
                                     std::optional<Status> lone_status);

}  // namespace pa::sweep::audit
