#include "repro/source/kernel_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "repro/binary/container.hpp"
#include "support/errors.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// Below 0 when it does not run there.
int preference_of(const Binary& binary, const Chip& chip) {
  int best = -1;
  for (const Target& target : binary.targets) {
    if (target.runs_on(chip.arch)) best = std::max(best, target.preference(chip.modes));
  }
  return best;
}

}  // namespace

std::vector<Target> KernelFile::targets() const {
  std::vector<Target> all;
  for (const Binary& binary : binaries)
    all.insert(all.end(), binary.targets.begin(), binary.targets.end());
  return all;
}

std::vector<const Binary*> KernelFile::binaries_for(const Chip& chip) const {
  std::map<std::pair<std::string, int>, const Binary*> by_bundle;
  for (const Binary& binary : binaries) {
    const int preference = preference_of(binary, chip);
    if (preference < 0) continue;
    const Binary*& best = by_bundle[{binary.member, binary.bundle}];
    if (best == nullptr || preference > preference_of(*best, chip)) best = &binary;
  }
  if (by_bundle.empty())
    throw Unloadable("{} is marked for {}, not {}", identity.name, to_text(targets()), chip.arch);
  std::vector<const Binary*> chosen;
  chosen.reserve(by_bundle.size());
  for (const auto& [bundle, binary] : by_bundle) chosen.push_back(binary);
  return chosen;
}

KernelIdentity KernelFile::identity_on(const std::string& arch) const {
  KernelIdentity on_chip = identity;
  on_chip.arch = arch;
  if (is_bundled && any_runs_on(targets(), arch))
    on_chip.sha256 = sha256_of(binaries_for(nominal_chip(arch)));
  return on_chip;
}

KernelFile read_kernel_file(const std::string& path, const SharedBytes& content,
                            const std::string& commit) {
  KernelFile file{.identity = {.name = std::filesystem::path(path).filename(), .commit = commit}};
  try {
    file.binaries = read_binaries(content);
    file.is_container = embeds_gpu_code(content.text());
    // Damage is best told at once, with the file's name.
    for (const Binary& binary : file.binaries) {
      if (!file.is_container && binary.bundle == 0) binary.kernels();
    }
  } catch (const ToolError& error) {
    throw ToolError("{}: {}", path, error.what());
  }
  if (!file.is_container || !commit.empty())
    file.identity.sha256 = sha256(bytes_of(content.text()));
  if (commit.empty()) file.binaries.front().path = path;
  return file;
}

std::string sha256_of(const std::vector<const Binary*>& binaries) {
  std::set<std::string> hashes;
  for (const Binary* binary : binaries) hashes.insert(sha256(bytes_of(binary->image())));
  if (hashes.size() == 1) return *hashes.begin();
  return sha256(bytes_of(join(std::vector(hashes.begin(), hashes.end()), "\n")));
}

bool is_named_as_binary(const std::string& path) {
  constexpr std::array endings{".co", ".hsaco", ".cubin", ".fatbin", ".ptx"};
  return std::ranges::any_of(endings, [&](const char* ending) { return path.ends_with(ending); });
}

}  // namespace pa
