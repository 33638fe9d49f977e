#include "repro/inspect/hazards.hpp"

#include <algorithm>

#include "repro/device/sim_module.hpp"
#include "repro/family/kernel.hpp"

namespace pa {

std::optional<sim::Hazards> hazards_in(const Binary& binary, const std::string& symbol) {
  if (!is_simulated(binary.targets.at(0).arch)) return std::nullopt;
  const SimModule module(bytes_of(binary.image));
  sim::Hazards hazards = sim::find_hazards(module.program());
  if (symbol.empty()) return hazards;
  const std::vector<const KernelInfo*> named = kernels_named(binary, symbol);
  for (const KernelInfo& kernel : module.kernels()) {
    if (std::ranges::count(named, kernel.symbol, &KernelInfo::symbol) > 0) continue;
    std::erase_if(hazards.found, [&](const sim::Hazard& hazard) {
      return kernel.code_begin <= hazard.user.pc && hazard.user.pc < kernel.code_end;
    });
  }
  return hazards;
}

}  // namespace pa
