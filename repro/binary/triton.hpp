// An entry of Triton's cache: a binary, and beside it the files that say how it is launched.
#pragma once

#include <string>

#include "repro/binary/binary.hpp"

namespace pa {

/// True for a .hsaco or .cubin that has Triton's .json beside it.
bool is_triton_entry(const std::string& path);

/// Makes the kernel of `binary`, which is the file at `path`, tell what the entry's other files do.
void add_triton_metadata(const std::string& path, Binary& binary);

}  // namespace pa
