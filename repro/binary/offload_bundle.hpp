// Clang's offload bundles, plain and compressed: what `hipcc --genco` writes. A linker puts one for
// each source file into `.hip_fatbin`, with padding between.
#pragma once

#include <string_view>
#include <vector>

#include "support/shared_bytes.hpp"

namespace pa {

/// The AMD code objects of one bundle.
using Bundle = std::vector<SharedBytes>;

bool is_offload_bundle(std::string_view content);

/// Every bundle in `content`. Throws ToolError on damage.
std::vector<Bundle> read_offload_bundles(const SharedBytes& content);

}  // namespace pa
