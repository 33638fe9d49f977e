#include "sweep/audit/inventory.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "sweep/audit/listing.hpp"

namespace pa::sweep::audit {
namespace {

namespace fs = std::filesystem;

/// Finds what each file was at `--since`.
class History {
 public:
  History(const Request& request, const std::vector<ListedFile>& now)
      : is_one_file_(!request.kernels.empty() && !fs::is_directory(request.since)) {
    if (!request.since.empty()) files_ = list_earlier_files(request);
    std::set<std::string> paths_now;
    for (const ListedFile& file : now) paths_now.insert(file.relative_path);
    for (const ListedFile& file : files_) {
      by_path_[file.relative_path] = &file;
      if (!paths_now.contains(file.relative_path)) gone_.push_back(&file);
    }
  }

  /// The file at the same path. For one that has moved, the file for the same chips that is gone
  /// and has its content, or else its name. Null for one that was added.
  const ListedFile* earlier_of(const ListedFile& file) const {
    if (is_one_file_) return files_.empty() ? nullptr : &files_.front();
    if (by_path_.contains(file.relative_path)) return by_path_.at(file.relative_path);
    const ListedFile* namesake = nullptr;
    for (const ListedFile* each : gone_) {
      if (each->chips != file.chips) continue;
      if (each->sha256 == file.sha256) return each;
      if (fs::path(each->path).filename() == fs::path(file.path).filename()) namesake = each;
    }
    return namesake;
  }

 private:
  bool is_one_file_;
  std::vector<ListedFile> files_;
  std::map<std::string, const ListedFile*> by_path_;
  std::vector<const ListedFile*> gone_;
};

Version version_of(const ListedFile& file, const std::string& chip) {
  Version version{file.source, file.sha256};
  if (file.chips.size() > 1) version.source.arch = chip;
  return version;
}

}  // namespace

Inventory take_inventory(const Request& request) {
  const std::vector<ListedFile> files = list_files(request);
  const History history(request, files);
  Inventory inventory;
  std::set<std::string> seen;
  for (const ListedFile& file : files) {
    if (!seen.insert(file.path).second) continue;
    const ListedFile* earlier = history.earlier_of(file);
    const bool was_known = earlier != nullptr && earlier->is_known;
    if (earlier != nullptr && earlier->sha256 == file.sha256) {
      if (file.is_known) ++inventory.unchanged;
    } else if (!file.is_known) {
      inventory.omissions.push_back({file.path, file.why_not, file.is_damaged || was_known});
    } else {
      for (const std::string& chip : file.chips) {
        Subject subject{file.path, chip, version_of(file, chip)};
        if (was_known) subject.before = version_of(*earlier, chip);
        inventory.subjects.push_back(std::move(subject));
      }
    }
  }
  return inventory;
}

}  // namespace pa::sweep::audit
