#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/bytes.hpp"

namespace pa {

struct Launch {
  std::string symbol;
  std::array<uint32_t, 3> grid{1, 1, 1};  ///< In workgroups.
  std::array<uint32_t, 3> block{1, 1, 1};
  uint32_t shared_bytes = 0;
  Bytes arguments;
  bool operator==(const Launch&) const = default;
};

/// A binary that a device has loaded, counted from 0.
using ModuleId = size_t;

/// Those of one call, in order.
using Launches = std::vector<std::pair<ModuleId, Launch>>;

}  // namespace pa
