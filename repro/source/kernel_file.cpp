#include "repro/source/kernel_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "support/errors.hpp"
#include "support/sha256.hpp"

namespace pa {

std::vector<Target> KernelFile::targets() const {
  std::vector<Target> all;
  for (const Binary& binary : binaries)
    all.insert(all.end(), binary.targets.begin(), binary.targets.end());
  return all;
}

const Binary& KernelFile::binary_for(const std::string& arch) const {
  for (const Binary& binary : binaries) {
    if (any_runs_on(binary.targets, arch)) return binary;
  }
  throw Unloadable("{} is marked for {}, not {}", identity.name, to_text(targets()), arch);
}

KernelIdentity KernelFile::identity_on(const std::string& arch) const {
  KernelIdentity on_chip = identity;
  on_chip.arch = arch;
  if (is_bundled && any_runs_on(targets(), arch))
    on_chip.sha256 = sha256(bytes_of(binary_for(arch).image));
  return on_chip;
}

KernelFile read_kernel_file(const std::string& path, std::string_view content,
                            const std::string& commit) {
  KernelFile file{.identity = {.name = std::filesystem::path(path).filename(),
                               .sha256 = sha256(bytes_of(content)),
                               .commit = commit}};
  try {
    file.binaries = read_binaries(content);
  } catch (const ToolError& error) {
    throw ToolError("{}: {}", path, error.what());
  }
  if (commit.empty()) file.binaries.front().path = path;
  return file;
}

bool is_named_as_binary(const std::string& path) {
  constexpr std::array endings{".co", ".hsaco", ".cubin", ".fatbin", ".ptx"};
  return std::ranges::any_of(endings, [&](const char* ending) { return path.ends_with(ending); });
}

}  // namespace pa
