#pragma once

#include <string>

#include "support/bytes.hpp"

namespace pa {

/// The digest in lower-case hexadecimal, as `sha256sum` prints it.
std::string sha256(ByteView bytes);

}  // namespace pa
