// The kernels that are built into pa-repro.
#pragma once

#include <string>
#include <vector>

#include "repro/binary/binary.hpp"

namespace pa {

/// "builtin:paged-attention", then each "specimen:NAME".
std::vector<std::string> bundled_names();

/// One binary for each target that the build had a compiler for. Throws UsageError on an unknown
/// name.
std::vector<Binary> bundled_binaries(const std::string& name);

/// True for a specimen that never ends. It can take a GPU down with it, so only sim may run it.
bool is_endless(const std::string& name);

}  // namespace pa
