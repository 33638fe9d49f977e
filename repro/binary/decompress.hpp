#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pa {

enum class Compression { zlib, zstd, lz4 };

struct Unpacked {
  std::string bytes;
  uint64_t packed_size = 0;  ///< How much of the input they came from.
};

/// `size` is what the container says that the result will be. Throws ToolError when it is not.
/// More may follow the stream in `packed`, unless it is LZ4.
Unpacked decompress(Compression method, std::string_view packed, uint64_t size);

/// False when no stream of that length gives so much. Ask before taking memory for a claimed size.
bool can_unpack_to(Compression method, uint64_t packed_size, uint64_t size);

/// Throws ToolError when one file claims to unpack to more than any real one does.
void require_unpackable(uint64_t total_bytes);

/// Without the zeros that a linker puts between the parts of a section.
std::string_view after_padding(std::string_view section);

}  // namespace pa
