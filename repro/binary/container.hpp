// From a file's bytes to the binaries in it, out of whatever a compiler or a linker put them in.
#pragma once

#include "repro/binary/binary.hpp"

namespace pa {

/// A host library or program gives the GPU code that is embedded in it, and a library with none
/// gives itself. Throws ToolError, saying what the file is, when it holds no binary.
std::vector<Binary> read_binaries(const SharedBytes& content);

/// True for a host library, program or object file that has GPU code in it.
bool embeds_gpu_code(std::string_view content);

bool exports_function(std::string_view library, std::string_view name);

/// A shared library as a CPU kernel, whatever else it has. Throws ToolError for any other file.
Binary read_host_library(const SharedBytes& content);

}  // namespace pa
