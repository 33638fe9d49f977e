#include "repro/binary/amd_code_object.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "repro/binary/elf.hpp"

namespace pa {
namespace {

// The constants are from LLVM's "User Guide for AMDGPU Backend", section "ELF Code Object".
constexpr uint32_t metadata_note = 32;
constexpr uint32_t descriptor_bytes = 64;
constexpr uint32_t relocation_abs64 = 3;
constexpr uint32_t relocation_relative64 = 13;

constexpr uint64_t largest_image = 1 * GiB;
constexpr uint32_t largest_arguments = 64 * KiB;

std::string arch_of(uint32_t flags) {
  constexpr auto machines = std::to_array<std::pair<uint32_t, const char*>>({
      {0x2c, "gfx900"},        {0x2f, "gfx906"},          {0x30, "gfx908"},
      {0x36, "gfx1030"},       {0x3f, "gfx90a"},          {0x41, "gfx1100"},
      {0x43, "gfx1150"},       {0x46, "gfx1101"},         {0x47, "gfx1102"},
      {0x48, "gfx1200"},       {0x49, "gfx1250"},         {0x4a, "gfx1151"},
      {0x4c, "gfx942"},        {0x4e, "gfx1201"},         {0x4f, "gfx950"},
      {0x51, "gfx9-generic"},  {0x53, "gfx10-3-generic"}, {0x54, "gfx11-generic"},
      {0x59, "gfx12-generic"}, {0x5f, "gfx9-4-generic"},
  });
  for (const auto& [code, name] : machines) {
    if (code == (flags & 0xff)) return name;
  }
  return fmt::format("gfx-machine-{:#x}", flags & 0xff);
}

/// From code object version 4, two bits say of each mode: not supported, any, off or on.
std::vector<std::string> modes_of(const Elf64_Ehdr& header) {
  std::vector<std::string> modes;
  if (header.e_ident[EI_ABIVERSION] < 2) return modes;
  for (const auto& [name, shift] : {std::pair("sramecc", 10), {"xnack", 8}}) {
    const uint32_t setting = header.e_flags >> shift & 3;
    if (setting >= 2) modes.push_back(std::string(name) + (setting == 3 ? '+' : '-'));
  }
  return modes;
}

/// A code object may have thousands of kernels, so their symbols are not searched one by one.
using SymbolsByName = std::unordered_map<std::string_view, Elf64_Sym>;

/// Refuses deep nesting, on which the MessagePack reader would overflow the stack.
class DepthGuard : public nlohmann::json_sax<nlohmann::json> {
 public:
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool key(string_t&) override { return true; }
  bool start_object(size_t) override { return ++depth_ < 32; }
  bool start_array(size_t) override { return ++depth_ < 32; }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception&) override {
    return false;
  }

 private:
  int depth_ = 0;
};

nlohmann::json read_metadata(std::string_view packed) {
  DepthGuard guard;
  if (!nlohmann::json::sax_parse(packed, &guard, nlohmann::json::input_format_t::msgpack, false)) {
    throw ToolError("damaged: its kernel metadata is not valid MessagePack");
  }
  return nlohmann::json::from_msgpack(packed, false);
}

uint64_t find_descriptor(const Elf& elf, const SymbolsByName& symbols, const std::string& name) {
  const auto found = symbols.find(name);
  if (found == symbols.end())
    throw ToolError("damaged: the metadata names the symbol {}, which is missing", name);
  const Elf::Section& home = elf.section(found->second.st_shndx);
  slice(home.bytes, found->second.st_value - home.header.sh_addr, descriptor_bytes);
  return found->second.st_value;
}

/// An assembler gives a function no size unless it is told to. It then lasts up to the next one.
void find_code(const SymbolsByName& symbols, KernelInfo& kernel) {
  const auto own = symbols.find(kernel.symbol);
  if (own != symbols.end()) kernel.code_begin = own->second.st_value;
  if (own != symbols.end() && own->second.st_size > 0) {
    kernel.code_end = kernel.code_begin + own->second.st_size;
    return;
  }
  kernel.code_end = UINT64_MAX;
  for (const auto& [name, other] : symbols) {
    if (ELF64_ST_TYPE(other.st_info) == STT_FUNC && other.st_value > kernel.code_begin)
      kernel.code_end = std::min(kernel.code_end, other.st_value);
  }
}

KernelInfo read_kernel(const Elf& elf, const SymbolsByName& symbols, const nlohmann::json& entry) {
  KernelInfo kernel{.symbol = entry.at(".name"),
                    .argument_bytes = entry.at(".kernarg_segment_size"),
                    .lds_bytes = entry.value(".group_segment_fixed_size", 0U),
                    .scratch_bytes = entry.value(".private_segment_fixed_size", 0U),
                    .max_threads = entry.value(".max_flat_workgroup_size", 0U),
                    .vgprs = entry.value(".vgpr_count", 0U),
                    .agprs = entry.value(".agpr_count", 0U),
                    .sgprs = entry.value(".sgpr_count", 0U),
                    .descriptor = find_descriptor(elf, symbols, entry.at(".symbol"))};
  find_code(symbols, kernel);
  if (const auto sizes = entry.find(".reqd_workgroup_size"); sizes != entry.end()) {
    const auto [x, y, z] = sizes->get<std::array<uint32_t, 3>>();
    kernel.required_threads = x * y * z;
  }
  uint64_t end = kernel.argument_bytes;
  for (const auto& argument : entry.value(".args", nlohmann::json::array())) {
    kernel.arguments.push_back({argument.value(".name", ""), argument.at(".offset"),
                                argument.at(".size"), argument.value(".value_kind", "")});
    end = std::max(end, uint64_t{kernel.arguments.back().offset} + kernel.arguments.back().size);
  }
  if (end > largest_arguments) throw ToolError("damaged: it declares {} bytes of arguments", end);
  kernel.argument_bytes = static_cast<uint32_t>(end);
  return kernel;
}

void relocate(const Elf& elf, const Elf::Section& table, uint64_t load_address, Bytes& image) {
  const auto symbols = elf.symbols(elf.section(table.header.sh_link));
  for (uint64_t at = 0; at < table.bytes.size(); at += sizeof(Elf64_Rela)) {
    const auto entry = read_at<Elf64_Rela>(table.bytes, at);
    uint64_t value = load_address + entry.r_addend;
    if (ELF64_R_TYPE(entry.r_info) == relocation_abs64) {
      const uint64_t index = ELF64_R_SYM(entry.r_info);
      if (index >= symbols.size() || symbols[index].entry.st_shndx == SHN_UNDEF) {
        throw ToolError("it needs a symbol from another code object");
      }
      value += symbols[index].entry.st_value;
    } else if (ELF64_R_TYPE(entry.r_info) != relocation_relative64) {
      throw ToolError("it has a relocation of the unknown type {}", ELF64_R_TYPE(entry.r_info));
    }
    slice(image, entry.r_offset, sizeof value);
    std::memcpy(&image[entry.r_offset], &value, sizeof value);
  }
}

}  // namespace

Target amd_target_of(ByteView file) {
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  if (!Elf::has_magic(file) || header.e_machine != EM_AMDGPU)
    throw ToolError("not an AMD code object");
  return {.arch = arch_of(header.e_flags), .modes = modes_of(header)};
}

AmdCodeObject read_amd_code_object(ByteView file) {
  const Elf elf(file);
  AmdCodeObject object{.target = amd_target_of(file)};
  if (elf.header().e_type != ET_DYN) {
    throw ToolError("it is compiled but not linked; link it with ld.lld -shared");
  }
  // Linking leaves one note for each object file. ROCm's comgr joins their lists of kernels too.
  const std::vector<ByteView> notes = elf.notes("AMDGPU", metadata_note);
  if (notes.empty())
    throw ToolError("it has no kernel metadata; code object version 3 or later is needed");
  SymbolsByName symbols;
  for (const Elf::Symbol& symbol : elf.symbols()) symbols.emplace(symbol.name, symbol.entry);
  try {
    for (const ByteView note : notes) {
      const nlohmann::json metadata = read_metadata(text_of(note));
      for (const auto& entry : metadata.at("amdhsa.kernels")) {
        object.kernels.push_back(read_kernel(elf, symbols, entry));
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw ToolError("damaged kernel metadata: {}", error.what());
  }
  return object;
}

LoadedCode load_amd_code_object(ByteView file, uint64_t load_address) {
  const Elf elf(file);
  LoadedCode code;
  for (const Elf64_Phdr& segment : elf.segments()) {
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_vaddr > largest_image || segment.p_memsz > largest_image - segment.p_vaddr ||
        segment.p_filesz > segment.p_memsz) {
      throw ToolError("damaged: a segment has an impossible size or address");
    }
    code.bytes.resize(std::max(code.bytes.size(), segment.p_vaddr + segment.p_memsz));
    std::ranges::copy(slice(file, segment.p_offset, segment.p_filesz),
                      code.bytes.data() + segment.p_vaddr);
    if ((segment.p_flags & PF_X) != 0) {
      code.code_begin = segment.p_vaddr;
      code.code_end = segment.p_vaddr + segment.p_filesz;
    }
  }
  for (const Elf::Section& table : elf.sections()) {
    if (table.header.sh_type == SHT_RELA && (table.header.sh_flags & SHF_ALLOC) != 0) {
      relocate(elf, table, load_address, code.bytes);
    }
  }
  return code;
}

}  // namespace pa
