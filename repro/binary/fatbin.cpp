// NVIDIA does not document this layout. The tests compare it with what nvcc writes.

#include "repro/binary/decompress.hpp"
#include "repro/binary/nvidia.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

struct FatbinEntry {
  static constexpr uint16_t ptx = 1;
  static constexpr uint16_t cubin = 2;

  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t compressed_bytes;
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t sm;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t unpacked_bytes;
};

/// CUDA 13 compresses with zstd, and earlier toolkits with LZ4.
SharedBytes content_of(const FatbinEntry& entry, const SharedBytes& body) {
  if (entry.compressed_bytes == 0) return body;
  const std::string_view packed = body.text().substr(0, entry.compressed_bytes);
  const auto method = packed.starts_with("\x28\xb5\x2f\xfd") ? Compression::zstd : Compression::lz4;
  return SharedBytes(decompress(method, packed, entry.unpacked_bytes).bytes);
}

/// The entries of the fatbin that `content` starts with.
ByteView entries_of_fatbin(std::string_view content) {
  const ByteView file = bytes_of(content);
  const auto header_bytes = read_at<uint16_t>(file, 6);
  if (header_bytes < 16) throw ToolError("damaged: a fatbin has no header");
  return slice(file, header_bytes, read_at<uint64_t>(file, 8));
}

void add_entries(const SharedBytes& owner, ByteView entries, int bundle, std::vector<Binary>& all) {
  for (uint64_t at = 0; at < entries.size();) {
    const auto entry = read_at<FatbinEntry>(entries, at);
    if (entry.header_bytes < sizeof entry) throw ToolError("damaged: a fatbin entry has no header");
    const SharedBytes body =
        owner.share(text_of(slice(entries, at + entry.header_bytes, entry.padded_bytes)));
    at += entry.header_bytes + entry.padded_bytes;
    const bool is_text = entry.kind == FatbinEntry::ptx;
    if (!is_text && entry.kind != FatbinEntry::cubin) continue;
    if (entry.sm > UINT16_MAX) throw ToolError("damaged: a fatbin entry is for sm_{}", entry.sm);
    all.push_back({.format = is_text ? "PTX in a fatbin" : "cubin in a fatbin",
                   .targets = {{fmt::format("sm_{}", entry.sm), is_text}},
                   .unpack = [entry, body] { return content_of(entry, body); },
                   .read_kernels = is_text ? ptx_kernels : cubin_kernels,
                   .bundle = bundle});
  }
}

}  // namespace

bool is_fatbin(std::string_view content) { return content.starts_with("\x50\xed\x55\xba"); }

std::vector<Binary> binaries_of_fatbins(const SharedBytes& content) {
  std::vector<Binary> binaries;
  int bundle = 0;
  for (std::string_view rest = after_padding(content.text()); is_fatbin(rest);) {
    const ByteView entries = entries_of_fatbin(rest);
    add_entries(content, entries, ++bundle, binaries);
    rest = after_padding(rest.substr(text_of(entries).data() + entries.size() - rest.data()));
  }
  if (binaries.empty()) throw ToolError("it is a fatbin with no code in it");
  return binaries;
}

std::vector<Binary> read_fatbin_file(const SharedBytes& content) {
  std::vector<Binary> entries = binaries_of_fatbins(content);
  if (entries.back().bundle > 1) return entries;
  const Binary& first = entries.front();
  Binary fatbin{"fatbin", {}, as_it_is(content), [first](std::string_view /*whole*/) {
                  return first.read_kernels(first.unpack().text());
                }};
  for (const Binary& entry : entries) fatbin.targets.push_back(entry.targets.front());
  return {fatbin};
}

}  // namespace pa
