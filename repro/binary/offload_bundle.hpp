// Clang's offload bundles, plain and compressed: what `hipcc --genco` writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pa {

bool is_offload_bundle(std::string_view content);

/// The AMD code objects in a bundle. Throws ToolError on damage.
std::vector<std::string> unbundle(std::string_view content);

}  // namespace pa
