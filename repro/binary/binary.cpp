#include "repro/binary/binary.hpp"

#include <algorithm>
#include <charconv>

#include "repro/binary/amd_code_object.hpp"
#include "repro/binary/elf.hpp"
#include "repro/binary/nvidia.hpp"
#include "repro/binary/offload_bundle.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

int sm_number(std::string_view arch) {
  int number = 0;
  if (arch.starts_with("sm_")) std::from_chars(arch.data() + 3, arch.data() + arch.size(), number);
  return number;
}

Binary read_amd(std::string_view content, const char* format) {
  AmdCodeObject object = read_amd_code_object(bytes_of(content));
  return {format, {{object.arch}}, std::move(object.kernels), std::string(content)};
}

Binary read_host_library(const Elf& elf, std::string_view content) {
  const auto is_program = [&] {
    for (const Elf64_Phdr& segment : elf.segments()) {
      if (segment.p_type == PT_INTERP) return true;
    }
    return elf.header().e_type != ET_DYN;
  };
  for (const Elf::Section& section : elf.sections()) {
    if (section.name == ".hip_fatbin" || section.name == ".nv_fatbin") {
      throw ToolError("it is host code with GPU code inside; take that out with {}",
                      section.name == ".hip_fatbin"
                          ? "llvm-objdump --offloading, or compile with "
                            "--cuda-device-only"
                          : "cuobjdump -xelf all, or compile with -cubin");
    }
  }
  if (is_program()) {
    throw ToolError("it is a host executable or object file, not a GPU binary or a shared library");
  }
  Binary library{"shared library", {{"host"}}, {}, std::string(content)};
  for (const Elf::Section& table : elf.sections()) {
    if (table.header.sh_type != SHT_DYNSYM) continue;
    for (const Elf::Symbol& symbol : elf.symbols(table)) {
      // A function with a clone for each CPU, as `target_clones` makes, is an indirect one.
      const int type = ELF64_ST_TYPE(symbol.entry.st_info);
      if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.entry.st_shndx != SHN_UNDEF &&
          ELF64_ST_BIND(symbol.entry.st_info) == STB_GLOBAL) {
        library.kernels.push_back({.symbol = std::string(symbol.name), .lists_arguments = false});
      }
    }
  }
  return library;
}

}  // namespace

Vendor Target::vendor() const {
  if (arch == "host") return Vendor::host;
  return arch.starts_with("sm_") ? Vendor::nvidia : Vendor::amd;
}

bool Target::runs_on(std::string_view chip) const {
  if (vendor() != Vendor::nvidia) return chip == arch;
  const int own = sm_number(arch);
  const int other = sm_number(chip);
  return other >= own && (is_ptx || other / 10 == own / 10);
}

bool any_runs_on(const std::vector<Target>& targets, std::string_view chip) {
  return std::ranges::any_of(targets, [&](const Target& target) { return target.runs_on(chip); });
}

std::string to_text(const std::vector<Target>& targets) {
  return join(texts_of(targets, &Target::text), ", ");
}

std::vector<Binary> read_binaries(std::string_view content) {
  const ByteView bytes = bytes_of(content);
  if (content.empty()) throw ToolError("it is empty");
  if (content.starts_with("version https://git-lfs")) {
    throw ToolError("it is a Git LFS pointer, not the file; run `git lfs pull`");
  }
  if (is_offload_bundle(content)) {
    std::vector<Binary> binaries;
    for (const std::string& object : unbundle(content)) {
      binaries.push_back(read_amd(object, "AMD code object in an offload bundle"));
    }
    if (binaries.empty()) throw ToolError("it is an offload bundle with no AMD code object in it");
    return binaries;
  }
  if (Elf::has_magic(bytes)) {
    const Elf elf(bytes);
    if (elf.header().e_machine == EM_AMDGPU) return {read_amd(content, "AMD code object")};
    if (elf.header().e_machine == EM_CUDA) return {read_cubin(content)};
    return {read_host_library(elf, content)};
  }
  if (is_fatbin(content)) return {read_fatbin(content)};
  if (is_ptx(content)) return {read_ptx(content)};
  throw ToolError(
      "it is not a code object, offload bundle, cubin, fatbin, PTX or shared library; a source "
      "file must be compiled first");
}

}  // namespace pa
