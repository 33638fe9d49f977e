#include "sweep/audit/listing.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>

#include <fnmatch.h>

#include "repro/binary/container.hpp"
#include "repro/source/aiter.hpp"
#include "repro/source/bundled.hpp"
#include "repro/source/disk.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "sweep/audit/units.hpp"

namespace pa::sweep::audit {
namespace {

namespace fs = std::filesystem;

/// AITER has thousands of binaries. This many take one process of git, and little memory.
constexpr size_t files_at_once = 100;

/// "NAME@#2" for "NAME@FILE#2", and "NAME" for "NAME@FILE".
std::string within_one_file(const std::string& symbol) {
  const SymbolAndPlace asked = split_symbol(symbol);
  return asked.bundle.empty() ? asked.name : asked.name + "@" + asked.bundle;
}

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
        const SharedBytes content(contents[i].value_or(""));
        file.sha256 = sha256(bytes_of(content.text()));
        const auto read = [&] { return KernelFile{.binaries = read_binaries(content)}; };
        add(std::move(file), read, is_aiter ? chip_in(some[i]) : "", "");
      }
    }
  }

  void add_named(const std::string& name) {
    if (is_bundled(name)) return add_bundled(name);
    if (!fs::is_directory(name))
      return add_disk_file(name, fs::path(name).filename(), pins_.arch, "");
    const SymbolAndPlace asked = split_symbol(pins_.symbol);
    for (const std::string& path : kernel_files_under(name)) {
      if (asked.allows_file(path)) add_disk_file(fs::path(name) / path, path, "", name);
    }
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
                     const std::string& chip, const std::string& folder) {
    ListedFile file{path, relative_path, pins_};
    file.source.kernel = path;
    if (!folder.empty()) file.source.symbol = within_one_file(pins_.symbol);
    file.sha256 = file_sha256(path);
    add(file, [&] { return *open_on_disk(file.source)->only_file(); }, chip, folder);
  }

  /// `chip` is the one that the file is meant for, or "" if only its own mark can tell. `folder` is
  /// the one that was named, if it was found in one.
  void add(ListedFile file, const std::function<KernelFile()>& read, const std::string& chip,
           const std::string& folder) {
    if (!chip.empty() && !pins_.arch.empty() && chip != pins_.arch) return;
    std::vector<ListedFile> entries;
    try {
      entries = entries_of(file, read(), chip.empty() ? pins_.arch : "", folder);
    } catch (const ToolError& error) {
      file.why_not = replaced(error.what(), file.path + ": ", "");
      file.is_damaged =
          is_named_as_binary(file.path) || file.why_not.find("damaged") != std::string::npos;
      entries = {file};
    }
    for (ListedFile& entry : entries) {
      if (!chip.empty()) entry.chips = {chip};
      files.push_back(std::move(entry));
    }
  }

  /// One for each unit. None when the file has no code for `only_chip`.
  std::vector<ListedFile> entries_of(ListedFile file, const KernelFile& content,
                                     const std::string& only_chip, const std::string& folder) {
    std::vector<const Binary*> binaries;
    for (const Binary& binary : content.binaries) {
      if (only_chip.empty() || any_runs_on(binary.targets, only_chip)) binaries.push_back(&binary);
    }
    if (binaries.empty()) return {};
    const Catalog catalog(binaries);
    const Description* own = description_ ? &*description_ : nullptr;
    const std::vector<Unit> units = units_in(catalog, own, file.source.symbol);
    file.is_container = content.is_container;
    if (units.empty()) {
      file.chips = chips_of(binaries);
      file.is_known = !folder.empty() && is_later_triton_build(catalog, own, file.source.symbol);
      if (file.is_known) {
        launch_from_folder(file, catalog.named("").front(), folder);
      } else {
        file.why_not = why_no_unit(catalog, own, file.source.symbol);
      }
      return {file};
    }
    std::vector<ListedFile> entries;
    for (const Unit& unit : units) {
      ListedFile& entry = entries.emplace_back(file);
      entry.is_known = true;
      std::vector<const Binary*> holders = binaries;
      if (content.is_container) {
        std::erase_if(holders, [&](const Binary* it) {
          return std::ranges::count(unit.kernels, it, &KernelRef::binary) == 0;
        });
      }
      entry.chips = chips_of(holders.empty() ? binaries : holders);
      if (units.size() > 1) {
        entry.kernel = symbol_and_place(unit.kernels.front());
        entry.source.symbol = entry.kernel;
      }
      if (!folder.empty() && !unit.kernels.empty() && needs_other_files(unit, catalog))
        launch_from_folder(entry, unit.kernels.front(), folder);
    }
    if (own != nullptr) return entries;
    for (const auto& [kernel, doubt] : doubted_kernels(catalog, file.source.symbol)) {
      entries.push_back(file);
      entries.back().kernel = kernel;
      entries.back().why_not = fmt::format("{} is {}", kernel, doubt);
    }
    return entries;
  }

  std::vector<std::string> chips_of(const std::vector<const Binary*>& binaries) const {
    std::vector<std::string> chips;
    for (const Binary* binary : binaries) {
      const bool is_open = binary->vendor() != Vendor::amd ||
                           (!pins_.arch.empty() && any_runs_on(binary->targets, pins_.arch));
      for (const std::string& chip :
           is_open ? std::vector{pins_.arch} : binary->targets[0].chips()) {
        if (std::ranges::count(chips, chip) == 0) chips.push_back(chip);
      }
    }
    return chips;
  }

  /// Any file of the folder may then take part, so each counts in the hash.
  void launch_from_folder(ListedFile& entry, const KernelRef& kernel, const std::string& folder) {
    if (!folder_hashes_.contains(folder)) folder_hashes_[folder] = kernel_folder_sha256(folder);
    entry.sha256 = sha256(bytes_of(entry.sha256 + folder_hashes_.at(folder)));
    entry.source.kernel = folder;
    entry.source.symbol = symbol_and_place(kernel) + "@" + entry.relative_path;
    entry.is_container = true;
  }

  const Case& pins_;
  std::optional<Description> description_;
  FileHashes folder_hashes_;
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
