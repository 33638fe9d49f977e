#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pa {

enum class Compression { zlib, zstd };

/// `size` is what the container says that the result will be. Throws ToolError when it is not.
std::string decompress(Compression method, std::string_view packed, uint64_t size);

}  // namespace pa
