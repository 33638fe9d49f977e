#pragma once

#include <string>

namespace pa {

/// With `B, H, D = 1, 32, 128` as `B=1 H=32 D=128`, and the same for `bs/ctx = 4/100`.
std::string with_tuples_unpacked(const std::string& line);

}  // namespace pa
