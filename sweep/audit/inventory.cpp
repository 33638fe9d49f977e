#include "sweep/audit/inventory.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "repro/device/sim_module.hpp"
#include "repro/source/git.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "sweep/audit/listing.hpp"
#include "sweep/escape.hpp"

namespace pa::sweep::audit {
namespace {

namespace fs = std::filesystem;

/// Finds what each file was at `--since`.
class Baseline {
 public:
  Baseline(const Request& request, const std::vector<ListedFile>& now)
      : is_one_file_(!request.kernels.empty() && !fs::is_directory(request.since)) {
    if (request.since.empty()) return;
    const Case& pins = request.pins;
    if (request.kernels.empty()) renames_ = Git(pins.repository()).renames(request.since, pins.rev);
    std::vector<std::string> earlier_paths;
    for (const ListedFile& file : now) {
      if (renames_.contains(file.path)) earlier_paths.push_back(renames_.at(file.path));
    }
    files_ = list_earlier_files(request, earlier_paths);
    const bool needs_family = std::ranges::any_of(now, &ListedFile::is_known);
    if (is_one_file_ && !files_.empty() && !files_[0].is_known &&
        (needs_family || files_[0].is_damaged))
      throw UsageError("--since {}: {}", request.since, files_[0].why_not);
    std::set<std::string> paths_now;
    for (const ListedFile& file : now) paths_now.insert(file.relative_path);
    for (const ListedFile& file : files_) {
      by_path_.emplace(file.relative_path, &file);
      if (!paths_now.contains(file.relative_path)) gone_.push_back(&file);
    }
  }

  const std::vector<const ListedFile*>& gone() const { return gone_; }

  /// The file at the same path. For one that has moved, the file for the same chips that is gone
  /// and has its content, or else its name, or else what git takes it for. Null for one that was
  /// added.
  const ListedFile* earlier_of(const ListedFile& file) const {
    for (const ListedFile& each : files_) {
      if (each.kernel == file.kernel && (is_one_file_ || each.relative_path == file.relative_path))
        return &each;
    }
    if (is_one_file_) return files_.empty() ? nullptr : &files_.front();
    if (by_path_.contains(file.relative_path)) return by_path_.at(file.relative_path);
    const ListedFile* namesake = nullptr;
    const ListedFile* renamed = nullptr;
    for (const ListedFile* each : gone_) {
      if (each->chips != file.chips) continue;
      if (each->sha256 == file.sha256) return each;
      if (fs::path(each->path).filename() == fs::path(file.path).filename()) namesake = each;
      if (renames_.contains(file.path) && renames_.at(file.path) == each->path) renamed = each;
    }
    return namesake != nullptr ? namesake : renamed;
  }

 private:
  bool is_one_file_;
  std::map<std::string, std::string> renames_;
  std::vector<ListedFile> files_;
  std::map<std::string, const ListedFile*> by_path_;
  std::vector<const ListedFile*> gone_;
};

BinaryVersion version_of(const ListedFile& file, const std::string& chip) {
  BinaryVersion version{file.source, file.sha256, file.is_container};
  if (file.chips.size() > 1) version.source.arch = chip;
  return version;
}

/// A whole repository can have thousands of other kernels, with more hazards than anyone reads.
bool seeks_hazards_in_others(const Request& request, const std::vector<ListedFile>& files) {
  constexpr int64_t most_unasked_for = 100;
  const bool is_whole =
      request.since.empty() && request.patterns.empty() && request.kernels.empty();
  return !is_whole || std::ranges::count(files, false, &ListedFile::is_known) <= most_unasked_for;
}

Subject subject_of(const ListedFile& file, const ListedFile* earlier, const std::string& chip) {
  Subject subject{.path = file.path,
                  .arch = chip,
                  .now = version_of(file, chip),
                  .has_family = file.is_known,
                  .kernel = file.kernel};
  if (earlier == nullptr || earlier->is_damaged || std::ranges::count(earlier->chips, chip) == 0)
    return subject;
  subject.earlier_code = version_of(*earlier, chip);
  // Where only one of the two has several families, the same one is meant in both.
  if (earlier->kernel != file.kernel) subject.earlier_code->source.symbol = file.source.symbol;
  if (earlier->is_known) subject.before = subject.earlier_code;
  if (fs::path(earlier->path).filename() != fs::path(file.path).filename())
    subject.earlier_path = earlier->path;
  return subject;
}

}  // namespace

Inventory take_inventory(const Request& request) {
  const std::vector<ListedFile> files = list_files(request);
  const Baseline baseline(request, files);
  const bool scans_other_families = seeks_hazards_in_others(request, files);
  Inventory inventory;
  std::set<std::string> seen;
  std::set<const ListedFile*> succeeded;
  for (const ListedFile& file : files) {
    if (!seen.insert(file.path + "\n" + file.kernel).second) continue;
    const ListedFile* earlier = baseline.earlier_of(file);
    succeeded.insert(earlier);
    const bool was_known = earlier != nullptr && earlier->is_known;
    if (earlier != nullptr && earlier->sha256 == file.sha256) {
      if (file.is_known) ++inventory.unchanged;
      inventory.has_unchanged_file = true;
      continue;
    }
    if (!file.is_known)
      inventory.omissions.push_back({file.path, file.why_not, file.is_damaged || was_known});
    for (const std::string& chip : file.chips) {
      if (file.is_known ||
          (scans_other_families && is_simulated(chip) && !file.is_damaged && !file.is_container))
        inventory.subjects.push_back(subject_of(file, earlier, chip));
    }
  }
  for (const ListedFile* file : baseline.gone()) {
    if (request.kernels.empty() && file->is_known && !succeeded.contains(file) &&
        is_selected(file->path, request.patterns))
      inventory.omissions.push_back({file->path, was_removed});
  }
  for (const std::string& pattern : request.patterns) {
    const auto fits = [&](const ListedFile& file) { return is_selected(file.path, {pattern}); };
    if (std::ranges::none_of(files, fits))
      log::warning("--path {} matches no binary", one_line(pattern));
  }
  return inventory;
}

}  // namespace pa::sweep::audit
