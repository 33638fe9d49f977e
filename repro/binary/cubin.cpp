// Cubins. NVIDIA does not document this layout; the fields below are the ones that
// `cuobjdump -elf` prints, and the tests compare them with what nvcc writes.
#include <algorithm>
#include <unordered_map>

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

uint32_t sm_of(const Elf& elf) {
  // The chip's number moved up a byte with ABI version 8, in CUDA 13.
  return elf.header().e_flags >> (elf.header().e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
}

}  // namespace

bool is_cubin_kernel(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & entry_point_flag) != 0;
}

std::vector<KernelInfo> cubin_kernels(std::string_view content) {
  const Elf elf(bytes_of(content));
  std::unordered_map<std::string_view, const Elf::Section*> sections;
  for (const Elf::Section& section : elf.sections()) sections[section.name] = &section;
  // From Hopper on, the section also covers the system's own KiB, which the driver's limit leaves
  // out.
  const uint64_t reserved = sm_of(elf) >= 90 ? KiB : 0;
  std::vector<KernelInfo> kernels;
  for (const Elf::Symbol& symbol : elf.symbols()) {
    if (!is_cubin_kernel(symbol.entry)) continue;
    KernelInfo& kernel = kernels.emplace_back(KernelInfo{.symbol = std::string(symbol.name)});
    if (const auto info = sections.find(".nv.info." + kernel.symbol); info != sections.end())
      read_attributes(info->second->bytes, kernel);
    if (const auto shared = sections.find(".nv.shared." + kernel.symbol);
        shared != sections.end()) {
      const uint64_t size = shared->second->header.sh_size;
      kernel.lds_bytes = static_cast<uint32_t>(size - std::min(size, reserved));
    }
  }
  return kernels;
}

Binary read_cubin(const SharedBytes& content) {
  const Target target{fmt::format("sm_{}", sm_of(Elf(bytes_of(content.text()))))};
  return {"cubin", {target}, as_it_is(content), cubin_kernels};
}

}  // namespace pa
