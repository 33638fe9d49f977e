// Which of a tree's binaries have a kernel of some name.
#pragma once

#include "repro/source/tree.hpp"

namespace pa {

struct SymbolHomes {
  std::vector<std::string> paths;
  bool is_mentioned = false;  ///< By some binary, if only as a part of a longer name.
};

/// `symbol` is a whole name: mangled, demangled, or without its namespace.
SymbolHomes find_symbol(Tree& tree, const std::string& folder, const std::string& symbol);

}  // namespace pa
