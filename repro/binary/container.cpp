#include "repro/binary/container.hpp"

#include <algorithm>

#include "repro/binary/amd_code_object.hpp"
#include "repro/binary/elf.hpp"
#include "repro/binary/nvidia.hpp"
#include "repro/binary/offload_bundle.hpp"

namespace pa {
namespace {

Binary amd_binary(const SharedBytes& image, const char* format) {
  return {
      format, {amd_target_of(bytes_of(image.text()))}, as_it_is(image), [](std::string_view bytes) {
        return read_amd_code_object(bytes_of(bytes)).kernels;
      }};
}

std::vector<Binary> binaries_of_bundles(const SharedBytes& content) {
  std::vector<Binary> binaries;
  const std::vector<Bundle> bundles = read_offload_bundles(content);
  for (size_t i = 0; i < bundles.size(); ++i) {
    for (const SharedBytes& object : bundles[i]) {
      binaries.push_back(amd_binary(object, "AMD code object in an offload bundle"));
      if (bundles.size() > 1) binaries.back().bundle = static_cast<int>(i + 1);
    }
  }
  if (binaries.empty()) throw ToolError("it is an offload bundle with no AMD code object in it");
  return binaries;
}

/// Null when there is none.
const Elf::Section* gpu_section_of(const Elf& elf) {
  for (const Elf::Section& section : elf.sections()) {
    const bool has_name = section.name == ".hip_fatbin" || section.name == ".nv_fatbin";
    if (has_name && !section.bytes.empty()) return &section;
  }
  return nullptr;
}

std::vector<KernelInfo> exported_functions(std::string_view image) {
  const Elf elf(bytes_of(image));
  std::vector<KernelInfo> functions;
  for (const Elf::Section& table : elf.sections()) {
    if (table.header.sh_type != SHT_DYNSYM) continue;
    for (const Elf::Symbol& symbol : elf.symbols(table)) {
      // A function with a clone for each CPU, as `target_clones` makes, is an indirect one.
      const int type = ELF64_ST_TYPE(symbol.entry.st_info);
      if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.entry.st_shndx != SHN_UNDEF &&
          ELF64_ST_BIND(symbol.entry.st_info) == STB_GLOBAL) {
        functions.push_back({.symbol = std::string(symbol.name), .lists_arguments = false});
      }
    }
  }
  return functions;
}

std::vector<Binary> binaries_of_elf(const SharedBytes& content) {
  const Elf elf(bytes_of(content.text()));
  if (elf.header().e_machine == EM_AMDGPU) return {amd_binary(content, "AMD code object")};
  if (elf.header().e_machine == EM_CUDA) return {read_cubin(content)};
  const Elf::Section* section = gpu_section_of(elf);
  if (section == nullptr) return {read_host_library(content)};
  const SharedBytes code = content.share(text_of(section->bytes));
  return section->name == ".hip_fatbin" ? binaries_of_bundles(code) : binaries_of_fatbins(code);
}

}  // namespace

bool embeds_gpu_code(std::string_view content) {
  return Elf::has_magic(bytes_of(content)) && gpu_section_of(Elf(bytes_of(content))) != nullptr;
}

bool exports_function(std::string_view library, std::string_view name) {
  return std::ranges::count(exported_functions(library), name, &KernelInfo::symbol) > 0;
}

Binary read_host_library(const SharedBytes& content) {
  const Elf elf(bytes_of(content.text()));
  const bool is_program = std::ranges::count(elf.segments(), PT_INTERP, &Elf64_Phdr::p_type) > 0;
  if (is_program || elf.header().e_type != ET_DYN)
    throw ToolError("it is a host executable or object file, not a GPU binary or a shared library");
  return {"shared library", {{"host"}}, as_it_is(content), exported_functions};
}

std::vector<Binary> read_binaries(const SharedBytes& content) {
  const std::string_view text = content.text();
  if (text.empty()) throw ToolError("it is empty");
  if (text.starts_with("version https://git-lfs")) {
    throw ToolError("it is a Git LFS pointer, not the file; run `git lfs pull`");
  }
  if (is_offload_bundle(text)) return binaries_of_bundles(content);
  if (Elf::has_magic(bytes_of(text))) return binaries_of_elf(content);
  if (is_fatbin(text)) return read_fatbin_file(content);
  if (is_ptx(text)) return {read_ptx(content)};
  throw ToolError(
      "it is not a code object, offload bundle, cubin, fatbin, PTX, library or wheel; a source "
      "file must be compiled first");
}

}  // namespace pa
