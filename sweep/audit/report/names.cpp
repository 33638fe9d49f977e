#include "sweep/audit/report/names.hpp"

#include <filesystem>

#include <fmt/core.h>

namespace pa::sweep::audit {

std::string name_of_binary(const BinaryResult& binary) {
  constexpr size_t shortest_hash = 43;
  const std::filesystem::path path(binary.path);
  std::string file = path.filename();
  // Triton's builds of one kernel differ only in their folders, which are named by a hash.
  if (const std::string folder = path.parent_path().filename(); folder.size() >= shortest_hash)
    file = folder.substr(0, 6) + ".../" + file;
  return fmt::format("{} ({})", binary.kernel.empty() ? file : binary.kernel, binary.arch);
}

}  // namespace pa::sweep::audit
