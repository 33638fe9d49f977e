// The chips that code is built for, and which build suits a chip best.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pa {

enum class Vendor { amd, nvidia, host };

struct Target {
  std::string arch;     ///< "gfx950", "gfx9-4-generic", "sm_90" or "host".
  bool is_ptx = false;  ///< The driver compiles it for this chip or any later one.
  /// The modes that the chip must be in, such as "sramecc+" and "xnack-".
  std::vector<std::string> modes;

  Vendor vendor() const;
  bool runs_on(std::string_view chip) const;
  /// `arch` itself, or the chips that a generic target stands for.
  std::vector<std::string> chips() const;
  /// Among targets that run on one chip, the runtime takes the one for which this is highest.
  int preference(const std::vector<std::string>& chip_modes) const;
  /// "gfx950", "sm_80 (PTX)".
  std::string text() const { return is_ptx ? arch + " (PTX)" : arch; }
};

/// The default for the chip: RDNA, from gfx10 on, runs 32 lanes as NVIDIA does.
int warp_size_of(std::string_view arch);

bool any_runs_on(const std::vector<Target>& targets, std::string_view chip);
/// Each once, with commas between.
std::string to_text(const std::vector<Target>& targets);

}  // namespace pa
