#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "support/bytes.hpp"

namespace pa {

struct Launch {
  std::string symbol;
  std::array<uint32_t, 3> grid{1, 1, 1};  ///< In workgroups.
  std::array<uint32_t, 3> block{1, 1, 1};
  uint32_t shared_bytes = 0;
  Bytes arguments;
};

}  // namespace pa
