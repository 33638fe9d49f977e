// Specimens with planted faults, which show that a sweep could have seen a fault.
#pragma once

#include "sweep/matrix/plan.hpp"
#include "sweep/run/scheduler.hpp"

namespace pa::sweep {

struct PositiveControl {
  Case c;
  Verdict expected;
};

/// On each device that `cells` use: an over-read if they have guards at the end, an under-read if
/// at the start, and unwritten rows if their output is checked.
std::vector<PositiveControl> positive_controls_for(const Plan& plan, std::span<const size_t> cells,
                                                   Scheduler& scheduler);

}  // namespace pa::sweep
