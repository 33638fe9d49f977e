// AITER's attention binaries, from a checkout, an installed package or a git repository.
#pragma once

#include "repro/source/source.hpp"
#include "repro/source/tree.hpp"

namespace pa {

/// With `--path` it gives that file, with `--symbol` the one that has that kernel, and otherwise
/// the one that AITER's launcher would choose for each call.
std::unique_ptr<Source> open_aiter(const Case& c);

/// The files that `--aiter` and `--rev` name. Throws ToolError.
Tree aiter_tree(const std::string& folder, const std::string& rev);

/// The chip whose folder the path goes through, or "".
std::string chip_in(const std::string& path);

/// The folder with the binaries that the case chooses among, and their table.
std::string aiter_folder(const Case& c, const std::string& arch);

/// The source files that decide what the binary of this name is sent. Only MLA has any.
std::vector<std::string> aiter_launcher_of(const std::string& name);

/// Where the file that `--path` names may lie, in the order in which it is looked for.
std::vector<std::string> aiter_places(const std::string& path, const std::string& arch);

}  // namespace pa
