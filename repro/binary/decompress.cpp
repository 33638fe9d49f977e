#include "repro/binary/decompress.hpp"

#include <zlib.h>
#include <zstd.h>

#include "support/bytes.hpp"

namespace pa {

std::string decompress(Compression method, std::string_view packed, uint64_t size) {
  if (size > 1 * GiB) throw ToolError("damaged: it claims to unpack to {} bytes", size);
  std::string result(size, '\0');
  uint64_t produced = size;
  bool failed = false;
  if (method == Compression::zlib) {
    failed = uncompress(reinterpret_cast<Bytef*>(result.data()), &produced,
                        reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK;
  } else {
    // Containers pad the frame, and zstd would take the padding for a second one.
    const size_t frame = ZSTD_findFrameCompressedSize(packed.data(), packed.size());
    failed = ZSTD_isError(frame) != 0;
    if (!failed) produced = ZSTD_decompress(result.data(), size, packed.data(), frame);
  }
  if (failed || produced != size) throw ToolError("truncated or damaged: it does not decompress");
  return result;
}

}  // namespace pa
