#include "sweep/run/earlier_files.hpp"

#include <algorithm>

#include "sweep/store/replaced_files.hpp"

namespace pa::sweep {

UsageError cannot_resume(const std::string& folder, const std::string& why) {
  return UsageError("cannot resume {}: {}; give a new folder to --out", folder, why);
}

void EarlierFiles::add(size_t cell, const Outcome& outcome) {
  const size_t known = seen_.size();
  for (const KernelIdentity& binary : outcome.setting->binaries) {
    if (!binary.sha256.empty()) seen_.insert(binary_source(plan_, cell, binary) + binary.sha256);
  }
  for (const auto& [path, hash] : outcome.setting->files) seen_.insert(path + hash);
  if (seen_.size() > known) witnesses_[cell] = outcome.setting;
}

void EarlierFiles::check(Scheduler& scheduler) const {
  for (const auto& [cell, earlier] : witnesses_) {
    const Record now = scheduler.dry_run(plan_.case_of(cell));
    const std::vector<KernelIdentity> binaries = now.all_binaries();
    if (binaries.empty() && !earlier->binaries.empty())
      throw UsageError("cannot resume {}: {}", folder_, now.reason);
    for (const KernelIdentity& was : earlier->binaries) {
      const auto is = std::ranges::find(binaries, was.name, &KernelIdentity::name);
      if (is == binaries.end()) throw cannot_resume(folder_, "its cells no longer run " + was.name);
      if (is->sha256 == was.sha256) continue;
      throw cannot_resume(
          folder_, fmt::format("the binary {} has changed, from SHA-256 {:.12} to {:.12}", was.name,
                               was.sha256, is->sha256));
    }
    require_same(earlier->files, now.files);
  }
}

// A changed binary or description is bad input. A changed dump gets the exit code of any sweep
// whose files were replaced.
void EarlierFiles::require_same(const FileHashes& earlier, const FileHashes& now) const {
  const std::set<std::string> changed = changed_files(earlier, now);
  if (changed.empty()) return;
  const std::string& path = *changed.begin();
  const UsageError refusal = cannot_resume(folder_, path + " has changed");
  if (plan_.matrix().values_of(field("load")).contains(path)) throw ToolError("{}", refusal.what());
  throw UsageError(refusal);
}

}  // namespace pa::sweep
