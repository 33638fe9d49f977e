#include "sweep/audit/listing.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fnmatch.h>

#include "repro/family/families.hpp"
#include "repro/family/kernel.hpp"
#include "repro/source/aiter.hpp"
#include "repro/source/bundled.hpp"
#include "repro/source/single_file.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"

namespace pa::sweep::audit {
namespace {

namespace fs = std::filesystem;

/// AITER has thousands of binaries. This many take one process of git, and little memory.
constexpr size_t files_at_once = 100;

class Lister {
 public:
  explicit Lister(const Case& pins) : pins_(pins) {
    if (!pins.abi.empty()) description_ = parse_description(read_text_file(pins.abi), pins.abi);
  }

  std::vector<ListedFile> files;

  void add_repository(const std::string& rev, const std::vector<std::string>& patterns) {
    const bool is_aiter = !pins_.aiter.empty();
    const Tree tree = is_aiter ? aiter_tree(pins_.aiter, rev) : Tree::in_git(pins_.git, rev);
    std::vector<std::string> paths = tree.binaries_under(is_aiter ? "hsa" : ".");
    std::erase_if(paths, [&](const std::string& path) { return !is_selected(path, patterns); });
    for (size_t first = 0; first < paths.size(); first += files_at_once) {
      const std::vector some(paths.begin() + first,
                             paths.begin() + std::min(first + files_at_once, paths.size()));
      const auto contents = tree.read(some);
      for (size_t i = 0; i < some.size(); ++i) {
        ListedFile file{some[i], some[i], pins_};
        file.source.rev = rev;
        file.source.path = some[i];
        add(std::move(file), contents[i].value_or(""), is_aiter ? chip_in(some[i]) : "");
      }
    }
  }

  void add_named(const std::string& name) {
    if (is_bundled(name)) return add_bundled(name);
    if (!fs::is_directory(name)) return add_disk_file(name, fs::path(name).filename(), pins_.arch);
    std::set<std::string> paths;
    for (const std::string& path : open_disk_file(name)->list())
      paths.insert(fs::path(path).filename());
    for (const std::string& path : Tree::on_disk(name).binaries_under("."))
      paths.insert(fs::path(path).lexically_normal());
    for (const std::string& path : paths) add_disk_file(fs::path(name) / path, path, "");
  }

 private:
  void add_bundled(const std::string& name) {
    ListedFile file{name, name, pins_};
    file.source.kernel = name;
    const auto source = open_bundled(name);
    file.sha256 = source->only_file()->identity_on(likely_arch(pins_, *source)).sha256;
    file.chips = {pins_.arch};
    file.is_known = true;
    files.push_back(std::move(file));
  }

  void add_disk_file(const std::string& path, const std::string& relative_path,
                     const std::string& chip) {
    ListedFile file{path, relative_path, pins_};
    file.source.kernel = path;
    add(std::move(file), read_file(path), chip);
  }

  /// `chip` is the one that the file is meant for, or "" if only its own mark can tell.
  void add(ListedFile file, const std::string& content, const std::string& chip) {
    if (!chip.empty() && !pins_.arch.empty() && chip != pins_.arch) return;
    file.sha256 = sha256(bytes_of(content));
    try {
      for (const Binary& binary : read_binaries(content)) {
        if (chip.empty() && !pins_.arch.empty() && !any_runs_on(binary.targets, pins_.arch))
          continue;
        recognise_in(binary, file);
        const bool is_for_amd = binary.vendor() == Vendor::amd;
        file.chips.push_back(is_for_amd ? binary.targets[0].arch : pins_.arch);
      }
      if (file.chips.empty()) return;
    } catch (const ToolError& error) {
      file.why_not = error.what();
      file.is_damaged = is_named_as_binary(file.path);
    }
    if (!chip.empty()) file.chips = {chip};
    files.push_back(std::move(file));
  }

  void recognise_in(const Binary& binary, ListedFile& file) const {
    file.why_not = description_ ? "--abi does not match it" : "of no known family";
    if (!pins_.symbol.empty() && !binary.kernels.empty() &&
        kernels_named(binary, pins_.symbol).empty())
      file.why_not = "--symbol does not match it";
    if (description_ && binary.kernels.empty()) file.is_known = true;
    for (const KernelInfo* kernel : kernels_named(binary, pins_.symbol)) {
      if (description_ ? description_->matches(*kernel) : recognise(*kernel).family != nullptr)
        file.is_known = true;
    }
  }

  const Case& pins_;
  std::optional<Description> description_;
};

}  // namespace

bool is_selected(const std::string& path, const std::vector<std::string>& patterns) {
  const auto fits = [](const std::string& pattern, const std::string& text) {
    return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  };
  for (const std::string& typed : patterns) {
    for (const std::string& pattern : readings_of(fs::path(typed).lexically_normal())) {
      const std::string contents = fs::path(pattern) / "*";
      if (fits(pattern, path) || fits("*/" + pattern, path) || fits(contents, path)) return true;
    }
  }
  return patterns.empty();
}

std::vector<ListedFile> list_files(const Request& request) {
  Lister lister(request.pins);
  if (request.kernels.empty()) lister.add_repository(request.pins.rev, request.patterns);
  for (const std::string& name : request.kernels) lister.add_named(name);
  return std::move(lister.files);
}

std::vector<ListedFile> list_earlier_files(const Request& request,
                                           const std::vector<std::string>& more_paths) {
  Lister lister(request.pins);
  if (request.kernels.empty()) {
    // A file that has moved was where no pattern for its folder would find it.
    std::vector<std::string> names = request.patterns;
    for (std::string& name : names) {
      name = fs::path(name).filename();
      if (!is_named_as_binary(name)) name = "*";
    }
    if (!names.empty()) names.insert(names.end(), more_paths.begin(), more_paths.end());
    lister.add_repository(request.since, names);
  } else {
    lister.add_named(request.since);
  }
  return std::move(lister.files);
}

}  // namespace pa::sweep::audit
