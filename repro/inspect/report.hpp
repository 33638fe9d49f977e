// `--inspect`: what a binary says of itself, and what its family says of it.
#pragma once

#include "repro/source/kernel_file.hpp"
#include "support/json.hpp"

namespace pa {

/// Targets, symbols, families and their limits, arguments, resources, the instructions that sim
/// lacks, and the hazards: with a `symbol`, those of its kernels.
Json inspection(const KernelFile& file, const std::string& symbol);
std::string inspection_text(const Json& report);

}  // namespace pa
