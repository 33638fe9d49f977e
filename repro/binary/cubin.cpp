// Cubins and fatbins. NVIDIA does not document these layouts; the fields below are the ones that
// `cuobjdump -elf` prints, and the tests compare them with what nvcc writes.
#include <algorithm>
#include <optional>

#include "repro/binary/decompress.hpp"
#include "repro/binary/elf.hpp"
#include "repro/binary/nvidia.hpp"

namespace pa {
namespace {

constexpr uint8_t entry_point_flag = 0x10;  // In a symbol's st_other.

namespace attribute {
constexpr uint8_t sized_format = 4;
constexpr uint8_t max_threads = 0x05;
constexpr uint8_t required_threads = 0x10;
constexpr uint8_t parameter = 0x17;
}  // namespace attribute

uint32_t product_of_three(ByteView body) {
  return read_at<uint32_t>(body, 0) * read_at<uint32_t>(body, 4) * read_at<uint32_t>(body, 8);
}

/// A `.nv.info.NAME` section is a list of (format, attribute, size) with a body when it is sized.
void read_attributes(ByteView info, KernelInfo& kernel) {
  for (uint64_t at = 0; at < info.size(); at += 4) {
    if (read_at<uint8_t>(info, at) != attribute::sized_format) continue;
    const auto name = read_at<uint8_t>(info, at + 1);
    const ByteView body = slice(info, at + 4, read_at<uint16_t>(info, at + 2));
    at += body.size();
    if (name == attribute::max_threads) kernel.max_threads = product_of_three(body);
    if (name == attribute::required_threads) kernel.required_threads = product_of_three(body);
    if (name == attribute::parameter) {
      const KernelArgument argument{"", read_at<uint16_t>(body, 6),
                                    read_at<uint32_t>(body, 8) >> 18};
      kernel.argument_bytes = std::max(kernel.argument_bytes, argument.offset + argument.size);
      kernel.arguments.push_back(argument);
    }
  }
  std::ranges::sort(kernel.arguments, {}, &KernelArgument::offset);
}

struct FatbinEntry {
  uint16_t kind;  // 1 is PTX and 2 a cubin.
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

/// Nothing for an entry compressed with LZ4, as toolkits before CUDA 13 do: the driver can load it,
/// and its arguments go unchecked.
std::optional<std::string> content_of(const FatbinEntry& entry, std::string_view body) {
  if (entry.compressed_bytes == 0) return std::string(body);
  if (!body.starts_with("\x28\xb5\x2f\xfd")) return std::nullopt;
  return decompress(Compression::zstd, body, entry.unpacked_bytes);
}

}  // namespace

bool is_fatbin(std::string_view content) { return content.starts_with("\x50\xed\x55\xba"); }

Binary read_cubin(std::string_view content) {
  const Elf elf(bytes_of(content));
  // The chip's number moved up a byte with ABI version 8, in CUDA 13.
  const uint32_t sm = elf.header().e_flags >> (elf.header().e_ident[EI_ABIVERSION] >= 8 ? 8 : 0);
  Binary cubin{"cubin", {{fmt::format("sm_{}", sm & 0xff)}}, {}, std::string(content)};
  // From Hopper on, the section also covers the system's own KiB, which the driver's limit leaves
  // out.
  const uint64_t reserved = (sm & 0xff) >= 90 ? KiB : 0;
  for (const Elf::Symbol& symbol : elf.symbols()) {
    if (ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC ||
        (symbol.entry.st_other & entry_point_flag) == 0) {
      continue;
    }
    KernelInfo kernel{.symbol = std::string(symbol.name)};
    for (const Elf::Section& section : elf.sections()) {
      if (section.name == ".nv.info." + kernel.symbol) read_attributes(section.bytes, kernel);
      if (section.name == ".nv.shared." + kernel.symbol) {
        const uint64_t size = section.header.sh_size;
        kernel.lds_bytes = static_cast<uint32_t>(size - std::min(size, reserved));
      }
    }
    cubin.kernels.push_back(std::move(kernel));
  }
  return cubin;
}

Binary read_fatbin(std::string_view content) {
  const ByteView file = bytes_of(content);
  const ByteView entries = slice(file, read_at<uint16_t>(file, 6), read_at<uint64_t>(file, 8));
  Binary fatbin{"fatbin", {}, {}, std::string(content)};
  for (uint64_t at = 0; at < entries.size();) {
    const auto entry = read_at<FatbinEntry>(entries, at);
    if (entry.header_bytes < sizeof entry) throw ToolError("damaged: a fatbin entry has no header");
    const ByteView body = slice(entries, at + entry.header_bytes, entry.padded_bytes);
    at += entry.header_bytes + body.size();
    if (entry.kind != 1 && entry.kind != 2) continue;
    fatbin.targets.push_back({fmt::format("sm_{}", entry.sm), entry.kind == 1});
    if (!fatbin.kernels.empty()) continue;
    if (const auto inner = content_of(entry, text_of(body))) {
      fatbin.kernels = (entry.kind == 1 ? read_ptx(*inner) : read_cubin(*inner)).kernels;
    }
  }
  if (fatbin.targets.empty()) throw ToolError("it is a fatbin with no code in it");
  return fatbin;
}

}  // namespace pa
