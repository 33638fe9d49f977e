// The hazards in a binary's code, for `--inspect` and for audits.
#pragma once

#include <optional>

#include "repro/binary/binary.hpp"
#include "sim/hazard.hpp"

namespace pa {

/// With a `symbol`, not those in other kernels; a function may be called from any. Nothing for a
/// binary of a chip that sim does not know. Throws ToolError for a damaged one.
std::optional<sim::Hazards> hazards_in(const Binary& binary, const std::string& symbol);

}  // namespace pa
