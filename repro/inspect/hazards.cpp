#include "repro/inspect/hazards.hpp"

#include <algorithm>

#include "repro/device/sim_module.hpp"
#include "repro/family/kernel.hpp"

namespace pa {

std::optional<sim::Hazards> hazards_in(const Binary& binary, const std::string& symbol) {
  if (!is_simulated(binary.targets.at(0).arch)) return std::nullopt;
  sim::Hazards hazards = sim::find_hazards(SimModule(bytes_of(binary.image)).program());
  if (symbol.empty()) return hazards;
  const std::vector<const KernelInfo*> kernels = kernels_named(binary, symbol);
  std::erase_if(hazards.found, [&](const sim::Hazard& hazard) {
    return std::ranges::none_of(kernels, [&](const KernelInfo* kernel) {
      return kernel->code_begin <= hazard.user.pc && hazard.user.pc < kernel->code_end;
    });
  });
  return hazards;
}

}  // namespace pa
