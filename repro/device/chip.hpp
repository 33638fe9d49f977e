// What a launch must know of the chip that it is for. It can be had without opening a device.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/bytes.hpp"

namespace pa {

struct Chip {
  std::string arch;
  uint64_t memory = 1024 * GiB;     ///< On the CPU it is address space, and costs nothing.
  uint32_t lds_bytes = UINT32_MAX;  ///< The most that one workgroup may have.
  int64_t compute_units = 1;
  /// Of an AMD chip, as Target has them. These are the ones that Instinct GPUs start in.
  std::vector<std::string> modes{"sramecc+", "xnack-"};
};

/// With no device to ask: the chip as sim has it, or else one with no known limit.
inline Chip nominal_chip(const std::string& arch) {
  if (arch == "gfx942") return {.arch = arch, .lds_bytes = 64 * KiB, .compute_units = 304};
  if (arch == "gfx950") return {.arch = arch, .lds_bytes = 160 * KiB, .compute_units = 256};
  return {.arch = arch};
}

}  // namespace pa
