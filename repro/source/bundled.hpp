// The kernels that are built into pa-repro.
#pragma once

#include <string_view>

#include "repro/source/source.hpp"

namespace pa {

/// True for `builtin:NAME` and `specimen:NAME`, which have no file.
bool is_bundled(std::string_view kernel);

/// "builtin:paged-attention", then each "specimen:NAME".
std::vector<std::string> bundled_names();

/// It has one binary for each target that the build had a compiler for. Reading an unknown name
/// throws UsageError.
std::unique_ptr<Source> open_bundled(const std::string& kernel);

}  // namespace pa
