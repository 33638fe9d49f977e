// The hazards in a binary's code, against those of its earlier version.
#pragma once

#include "sim/hazard.hpp"
#include "sweep/audit/inventory.hpp"
#include "sweep/audit/result.hpp"

namespace pa::sweep::audit {

/// Each of `now` as new or the same, and then those of `before` that are gone.
std::vector<Hazard> compare_hazards(const std::vector<sim::Hazard>& now,
                                    const std::vector<sim::Hazard>& before);

/// Adds the subject's hazards on the chip of `result`. Throws ToolError when a file cannot be read.
void add_code_hazards(const Subject& subject, bool is_compared, BinaryResult& result);

}  // namespace pa::sweep::audit
