#include "repro/binary/target.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/text.hpp"

namespace pa {
namespace {

// From LLVM's "User Guide for AMDGPU Backend", section "Generic processors".
constexpr auto generic_targets = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"},
    {"gfx9-4-generic", "gfx942 gfx950"},
    {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"},
    {"gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"},
    {"gfx12-generic", "gfx1200 gfx1201"},
});

int sm_number(std::string_view arch) {
  int number = 0;
  if (arch.starts_with("sm_")) std::from_chars(arch.data() + 3, arch.data() + arch.size(), number);
  return number;
}

}  // namespace

Vendor Target::vendor() const {
  if (arch == "host") return Vendor::host;
  return arch.starts_with("sm_") ? Vendor::nvidia : Vendor::amd;
}

std::vector<std::string> Target::chips() const {
  for (const auto& [name, members] : generic_targets) {
    if (name == arch) return split(members, " ");
  }
  return {arch};
}

bool Target::runs_on(std::string_view chip) const {
  if (vendor() != Vendor::nvidia) return std::ranges::count(chips(), chip) > 0;
  const int own = sm_number(arch);
  const int other = sm_number(chip);
  return other >= own && (is_ptx || other / 10 == own / 10);
}

int Target::preference(const std::vector<std::string>& chip_modes) const {
  if (vendor() == Vendor::nvidia) return sm_number(arch) + (is_ptx ? 0 : 1000);
  // Code for another mode is the last resort: sim runs it, and HIP says why it does not.
  for (const std::string& mode : modes) {
    if (std::ranges::count(chip_modes, mode) == 0) return 0;
  }
  const int closeness = 1 + static_cast<int>(modes.size());
  return arch.ends_with("-generic") ? closeness : 10 + closeness;
}

int warp_size_of(std::string_view arch) {
  if (arch == "host") return 1;
  return arch.starts_with("gfx9") ? 64 : 32;
}

bool any_runs_on(const std::vector<Target>& targets, std::string_view chip) {
  return std::ranges::any_of(targets, [&](const Target& target) { return target.runs_on(chip); });
}

std::string to_text(const std::vector<Target>& targets) {
  return join(distinct(texts_of(targets, &Target::text)), ", ");
}

}  // namespace pa
