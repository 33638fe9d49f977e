// Finds the file that a case names: on disk, in a git repository, or among AITER's.
#pragma once

#include <string>

#include "repro/case/case.hpp"

namespace pa {

struct BinaryFile {
  std::string name;    ///< Without its folders.
  std::string path;    ///< On disk, or within the repository.
  std::string commit;  ///< In full; empty for a file on disk.
  std::string content;
};

/// True for `builtin:NAME` and `specimen:NAME`, which are part of pa-repro and have no file.
bool is_bundled(const Case& c);

/// `arch` picks among AITER's folders. Throws Unsupported when AITER has no kernel for the case,
/// and ToolError when the file cannot be read.
BinaryFile find_binary(const Case& c, const std::string& arch);

}  // namespace pa
