// `--draft`: the start of a description.
#pragma once

#include "repro/source/kernel_file.hpp"

namespace pa {

/// For the file's one kernel, with every argument listed and marked for the user to fill. Throws
/// ToolError when it has several.
std::string draft_description(const KernelFile& file);

}  // namespace pa
