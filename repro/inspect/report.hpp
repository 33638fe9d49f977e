// `--inspect`: what a binary says of itself, and what its family says of it.
#pragma once

#include "repro/source/kernel_file.hpp"
#include "support/json.hpp"

namespace pa {

/// Targets, symbols, families and their limits, arguments, resources, and the instructions that sim
/// lacks.
Json inspection(const KernelFile& file);
std::string inspection_text(const Json& report);

}  // namespace pa
