// NVIDIA's three formats, read far enough to name the kernels and check their arguments.
#pragma once

#include <string_view>

#include "repro/binary/binary.hpp"

namespace pa {

bool is_fatbin(std::string_view content);
bool is_ptx(std::string_view content);

/// Each throws ToolError on damage.
Binary read_cubin(std::string_view content);
Binary read_fatbin(std::string_view content);
Binary read_ptx(std::string_view content);

}  // namespace pa
