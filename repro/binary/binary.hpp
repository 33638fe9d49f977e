// A kernel binary for one target, out of whatever container a compiler put it in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "repro/binary/kernel_info.hpp"

namespace pa {

enum class Vendor { amd, nvidia, host };

/// One chip that a binary has code for.
struct Target {
  std::string arch;     ///< "gfx950", "sm_90" or "host".
  bool is_ptx = false;  ///< The driver compiles it for this chip or any later one.

  Vendor vendor() const;
  bool runs_on(std::string_view chip) const;
  /// "gfx950", "sm_80 (PTX)".
  std::string text() const { return is_ptx ? arch + " (PTX)" : arch; }
};

bool any_runs_on(const std::vector<Target>& targets, std::string_view chip);
/// With commas between.
std::string to_text(const std::vector<Target>& targets);

struct Binary {
  std::string format;               ///< For people, such as "cubin".
  std::vector<Target> targets;      ///< One, except in a fatbin, where the driver chooses.
  std::vector<KernelInfo> kernels;  ///< Empty when the format hides them.
  std::string image;                ///< What the runtime loads.
  std::string path;                 ///< The file on disk, if it came from one.

  Vendor vendor() const { return targets.at(0).vendor(); }
};

/// The binaries in a file: one, or several from an offload bundle. Throws ToolError, saying what
/// the file is, when it holds none.
std::vector<Binary> read_binaries(std::string_view content);

}  // namespace pa
