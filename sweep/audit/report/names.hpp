// How a report names binaries, when there may be many.
#pragma once

#include "sweep/audit/result.hpp"

namespace pa::sweep::audit {

/// "decode.co (gfx950)".
std::string name_of_binary(const BinaryResult& binary);

}  // namespace pa::sweep::audit
