// `--inspect`: what a binary says of itself, and what its family says of it.
#pragma once

#include "repro/inspect/subject.hpp"
#include "support/json.hpp"

namespace pa {

/// Targets, symbols, families and their limits, arguments, resources, the instructions that sim
/// lacks, and the hazards. A container has those two only once `--symbol` has narrowed it to a few
/// kernels.
Json inspection(const InspectedFile& subject);
std::string inspection_text(const Json& report);

}  // namespace pa
