// The layouts are those of Clang's "Offload Bundler" manual.
#include "repro/binary/offload_bundle.hpp"

#include <algorithm>

#include "repro/binary/decompress.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

constexpr std::string_view plain_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
constexpr uint64_t most_entries = 256;

struct BundleAndSize {
  Bundle objects;
  uint64_t size = 0;  ///< In the file.
};

BundleAndSize read_plain(const SharedBytes& content) {
  if (!content.text().starts_with(plain_magic)) throw ToolError("damaged: no bundle inside");
  const ByteView bytes = bytes_of(content.text());
  const auto count = read_at<uint64_t>(bytes, plain_magic.size());
  if (count > most_entries) throw ToolError("damaged: the bundle claims {} entries", count);
  BundleAndSize bundle;
  uint64_t at = plain_magic.size() + 8;
  for (uint64_t i = 0; i < count; ++i) {
    const auto offset = read_at<uint64_t>(bytes, at);
    const ByteView body = slice(bytes, offset, read_at<uint64_t>(bytes, at + 8));
    const std::string_view id = text_of(slice(bytes, at + 24, read_at<uint64_t>(bytes, at + 16)));
    // An entry for SPIR-V is amdgcnspirv.
    if (id.find("-amdgcn-") != std::string_view::npos && !body.empty())
      bundle.objects.push_back(content.share(text_of(body)));
    bundle.size = std::max(bundle.size, offset + body.size());
    at += 24 + id.size();
  }
  bundle.size = std::max(bundle.size, at);
  return bundle;
}

/// After the magic: the version, the method, the total size (from version 2), the unpacked size and
/// a hash. Sizes have 32 bits, and 64 from version 3.
BundleAndSize read_compressed(std::string_view content, uint64_t& unpacked_so_far) {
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
  Unpacked unpacked =
      decompress(method == 0 ? Compression::zlib : Compression::zstd, content.substr(header), size);
  unpacked_so_far += size;
  require_unpackable(unpacked_so_far);
  return {read_plain(SharedBytes(std::move(unpacked.bytes))).objects,
          header + unpacked.packed_size};
}

}  // namespace

bool is_offload_bundle(std::string_view content) {
  return content.starts_with(plain_magic) || content.starts_with(compressed_magic);
}

std::vector<Bundle> read_offload_bundles(const SharedBytes& content) {
  std::vector<Bundle> bundles;
  uint64_t unpacked = 0;
  for (std::string_view rest = after_padding(content.text()); is_offload_bundle(rest);) {
    BundleAndSize next = rest.starts_with(compressed_magic) ? read_compressed(rest, unpacked)
                                                            : read_plain(content.share(rest));
    bundles.push_back(std::move(next.objects));
    rest = after_padding(rest.substr(next.size));
  }
  return bundles;
}

}  // namespace pa
