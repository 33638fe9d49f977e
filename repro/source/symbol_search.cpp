#include "repro/source/symbol_search.hpp"

#include <algorithm>

#include "repro/binary/signature.hpp"
#include "support/demangle.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"

namespace pa {
namespace {

std::string without_namespace(const std::string& name) { return name.substr(name.rfind(':') + 1); }

bool has_kernel(const KernelFile& file, const std::string& wanted) {
  const auto is_wanted = [&](const std::string& symbol) {
    const std::string name = base_name(demangled(symbol));
    return wanted == symbol || wanted == name || wanted == without_namespace(name);
  };
  return std::ranges::any_of(file.binaries, [&](const Binary& binary) {
    return std::ranges::any_of(binary.symbols(), is_wanted);
  });
}

}  // namespace

SymbolHomes find_symbol(Tree& tree, const std::string& folder, const std::string& symbol) {
  const std::vector<std::string> paths =
      tree.binaries_with(without_namespace(base_name(symbol)), folder);
  tree.prefetch(paths);
  SymbolHomes homes{.is_mentioned = !paths.empty()};
  for (const std::string& path : paths) {
    try {
      if (has_kernel(tree.kernel_file(path), symbol)) homes.paths.push_back(path);
    } catch (const ToolError& error) {
      log::debug("{} was not searched: {}", path, error.what());
    }
  }
  return homes;
}

}  // namespace pa
