#include "repro/binary/decompress.hpp"

#include <algorithm>

#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include "support/bytes.hpp"
#include "support/text.hpp"

namespace pa {

Unpacked decompress(Compression method, std::string_view packed, uint64_t size) {
  if (size > 1 * GiB) throw ToolError("damaged: it claims to unpack to {} bytes", size);
  if (method == Compression::zstd)
    packed = packed.substr(0, ZSTD_findFrameCompressedSize(packed.data(), packed.size()));
  if (!can_unpack_to(method, packed.size(), size))
    throw ToolError("truncated or damaged: it does not decompress");
  Unpacked result{std::string(size, '\0'), packed.size()};
  char* out = result.bytes.data();
  uint64_t produced = size;
  bool failed = false;
  if (method == Compression::zlib) {
    failed =
        uncompress2(reinterpret_cast<Bytef*>(out), &produced,
                    reinterpret_cast<const Bytef*>(packed.data()), &result.packed_size) != Z_OK;
  } else if (method == Compression::zstd) {
    result.packed_size = ZSTD_findFrameCompressedSize(packed.data(), packed.size());
    failed = ZSTD_isError(result.packed_size) != 0;
    if (!failed) produced = ZSTD_decompress(out, size, packed.data(), result.packed_size);
  } else {
    produced = LZ4_decompress_safe(packed.data(), out, static_cast<int>(packed.size()),
                                   static_cast<int>(size));
  }
  if (failed || produced != size) throw ToolError("truncated or damaged: it does not decompress");
  return result;
}

bool can_unpack_to(Compression method, uint64_t packed_size, uint64_t size) {
  // Four bytes of zstd can stand for a block of 128 KiB. LZ4 packs less well than zlib.
  const uint64_t best_ratio = method == Compression::zstd ? 32 * KiB : 1032;
  return size / best_ratio <= packed_size;
}

void require_unpackable(uint64_t total_bytes) {
  constexpr uint64_t limit = 4 * GiB;
  if (total_bytes <= limit) return;
  throw ToolError("it unpacks to more than the limit of {}; take out the part that you need",
                  human_bytes(limit));
}

std::string_view after_padding(std::string_view section) {
  return section.substr(std::min(section.find_first_not_of('\0'), section.size()));
}

}  // namespace pa
