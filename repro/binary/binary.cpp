#include "repro/binary/binary.hpp"

#include "repro/binary/elf.hpp"
#include "repro/binary/nvidia.hpp"
#include "repro/binary/signature.hpp"

namespace pa {
namespace {

/// Runs `step`, and adds the binary's place to a ToolError from it.
template <class Step>
auto at_place(const Binary& binary, const Step& step) {
  try {
    return step();
  } catch (const ToolError& error) {
    if (binary.place().empty()) throw;
    throw ToolError("{}: {}", binary.place(), error.what());
  }
}

std::vector<std::string> kernel_symbols_in(const Elf& elf) {
  std::vector<std::string> symbols;
  const bool is_amd = elf.header().e_machine == EM_AMDGPU;
  for (const Elf::Section& table : elf.sections()) {
    if (table.header.sh_type != (is_amd ? SHT_DYNSYM : SHT_SYMTAB)) continue;
    for (const Elf::Symbol& symbol : elf.symbols(table)) {
      if (is_amd && symbol.name.ends_with(".kd"))
        symbols.emplace_back(symbol.name.substr(0, symbol.name.size() - 3));
      if (!is_amd && is_cubin_kernel(symbol.entry)) symbols.emplace_back(symbol.name);
    }
  }
  return symbols;
}

}  // namespace

std::string Binary::place() const {
  return bundle > 0 ? fmt::format("{}#{}", member, bundle) : member;
}

std::string_view Binary::image() const {
  if (!cache.image) cache.image = at_place(*this, unpack);
  return cache.image->text();
}

const std::vector<KernelInfo>& Binary::kernels() const {
  if (cache.kernels) return *cache.kernels;
  const std::string_view bytes = image();
  cache.kernels = at_place(*this, [&] { return read_kernels(bytes); });
  for (KernelInfo& kernel : *cache.kernels) read_signature(kernel);
  return *cache.kernels;
}

const std::vector<std::string>& Binary::symbols() const {
  if (cache.symbols) return *cache.symbols;
  const ByteView bytes = bytes_of(image());
  if (!cache.kernels && vendor() != Vendor::host && Elf::has_magic(bytes))
    return cache.symbols.emplace(at_place(*this, [&] { return kernel_symbols_in(Elf(bytes)); }));
  std::vector<std::string> all;
  for (const KernelInfo& kernel : kernels()) all.push_back(kernel.symbol);
  return cache.symbols.emplace(std::move(all));
}

}  // namespace pa
