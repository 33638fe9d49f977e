// The layouts are those of Clang's "Offload Bundler" manual.
#include "repro/binary/offload_bundle.hpp"

#include "repro/binary/decompress.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

constexpr std::string_view plain_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
constexpr uint64_t most_entries = 256;

/// After the magic: the version, the method, the total size (from version 2), the unpacked size and
/// a hash. Sizes have 32 bits, and 64 from version 3.
std::string unpack(std::string_view content) {
  const ByteView bytes = bytes_of(content);
  const auto version = read_at<uint16_t>(bytes, 4);
  const auto method = read_at<uint16_t>(bytes, 6);
  if (version < 1 || version > 3 || method > 1) {
    throw ToolError(
        "it is a compressed bundle of version {} and method {}, which is not known here", version,
        method);
  }
  const uint64_t size =
      version == 3 ? read_at<uint64_t>(bytes, 16) : read_at<uint32_t>(bytes, 4 + 4 * version);
  const uint64_t header = version == 3 ? 32 : 16 + 4 * version;
  slice(bytes, 0, header);
  return decompress(method == 0 ? Compression::zlib : Compression::zstd, content.substr(header),
                    size);
}

std::vector<std::string> entries_of(std::string_view content) {
  if (!content.starts_with(plain_magic)) throw ToolError("damaged: no bundle inside");
  const ByteView bytes = bytes_of(content);
  const auto count = read_at<uint64_t>(bytes, plain_magic.size());
  if (count > most_entries) throw ToolError("damaged: the bundle claims {} entries", count);
  std::vector<std::string> objects;
  uint64_t at = plain_magic.size() + 8;
  for (uint64_t i = 0; i < count; ++i) {
    const ByteView body =
        slice(bytes, read_at<uint64_t>(bytes, at), read_at<uint64_t>(bytes, at + 8));
    const std::string_view id = text_of(slice(bytes, at + 24, read_at<uint64_t>(bytes, at + 16)));
    if (id.find("-amdgcn-") != std::string_view::npos) objects.emplace_back(text_of(body));
    at += 24 + id.size();
  }
  return objects;
}

}  // namespace

bool is_offload_bundle(std::string_view content) {
  return content.starts_with(plain_magic) || content.starts_with(compressed_magic);
}

std::vector<std::string> unbundle(std::string_view content) {
  return content.starts_with(compressed_magic) ? entries_of(unpack(content)) : entries_of(content);
}

}  // namespace pa
