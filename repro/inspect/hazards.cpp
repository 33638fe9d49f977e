#include "repro/inspect/hazards.hpp"

namespace pa {

std::optional<SimModule> decoded_kernels(const Binary& binary, const KernelRefs& kernels) {
  const std::string arch = binary.targets.at(0).chips().front();
  if (!is_simulated(arch)) return std::nullopt;
  std::set<std::string> symbols;
  for (const KernelRef& each : kernels) {
    if (each.binary == &binary) symbols.insert(each.info->symbol);
  }
  return SimModule(bytes_of(binary.image()), binary.kernels(), arch, symbols);
}

}  // namespace pa
