#include "repro/source/aiter.hpp"

#include <filesystem>

#include "repro/source/aiter_table.hpp"
#include "support/errors.hpp"
#include "support/regex.hpp"

namespace pa {
namespace {

namespace fs = std::filesystem;

const std::vector<Target> aiter_chips{{"gfx950"}, {"gfx942"}};

std::string table_path(const std::string& arch) { return aiter_folder(arch) + "/pa_asm.csv"; }

class Aiter : public Source {
 public:
  explicit Aiter(const Case& c)
      : tree_(aiter_tree(c.aiter, c.rev)), path_(c.path), has_arch_(!c.arch.empty()) {}

  std::vector<std::string> list() const override { return tree_.binaries_under("hsa"); }
  std::string name() override {
    return path_.empty() || has_arch_ ? "AITER's paged attention" : path_;
  }

  std::vector<Target> targets() override {
    if (path_.empty() || has_arch_) return aiter_chips;
    if (const std::string chip = chip_in(path_); !chip.empty()) return {{chip}};
    std::vector<Target> served;
    for (const Target& chip : aiter_chips) {
      if (has_file_for(chip.arch)) served.push_back(chip);
    }
    return served.empty() ? aiter_chips : served;  // Reading the file will say what is wrong.
  }

  /// The launcher chooses by a call's longest query.
  std::vector<CallRange> call_groups(const Case& c) const override {
    std::vector<CallRange> groups{c.all_calls()};
    if (!path_.empty()) return groups;
    int64_t qlen = c.longest_query({0, 1});
    for (const int64_t call : c.distinct_calls(c.all_calls())) {
      const int64_t own = c.longest_query({call, call + 1});
      if (own == qlen) continue;
      groups.back().end = call;
      groups.push_back({call, c.calls()});
      qlen = own;
    }
    return groups;
  }

  const KernelFile& file_for(const Case& c, CallRange calls, const std::string& arch) override {
    const std::string name =
        path_.empty() ? table_of(arch).choose(c, c.longest_query(calls)) : path_;
    if (const auto path = locate(name, arch)) return listed_file(*path, arch);
    throw ToolError("{} has no {} for {}", tree_.name(), name, arch);
  }

 private:
  std::optional<std::string> locate(const std::string& name, const std::string& arch) {
    const std::vector<std::string> places = aiter_places(name, arch);
    tree_.prefetch({places.front(), table_path(arch)});
    for (const std::string& path : places) {
      if (tree_.content(path)) return path;
    }
    return std::nullopt;
  }

  /// Outside the chips' folders, only the file itself can tell.
  bool has_file_for(const std::string& arch) {
    const auto path = locate(path_, arch);
    return path &&
           (chip_in(*path) == arch || any_runs_on(tree_.kernel_file(*path).targets(), arch));
  }

  const KernelFile& listed_file(const std::string& path, const std::string& arch) {
    KernelFile& file = tree_.kernel_file(path);
    const bool lies_by_table =
        fs::path(path).parent_path() == aiter_folder(arch) && tree_.content(table_path(arch));
    if (lies_by_table && file.listing.empty())
      file.listing = table_of(arch).listing_of(file.identity.name);
    return file;
  }

  const AiterTable& table_of(const std::string& arch) {
    const std::string path = table_path(arch);
    const auto& text = tree_.content(path);
    if (!text) {
      throw ToolError("{} has no {} to choose from; try --arch, or name a file with --path",
                      tree_.name(), path);
    }
    return tables_.try_emplace(arch, *text).first->second;
  }

  Tree tree_;
  std::string path_;
  bool has_arch_;
  std::map<std::string, AiterTable> tables_;
};

}  // namespace

std::unique_ptr<Source> open_aiter(const Case& c) { return std::make_unique<Aiter>(c); }

Tree aiter_tree(const std::string& folder, const std::string& rev) {
  std::error_code unreadable;
  if (!fs::is_directory(folder, unreadable)) throw ToolError("--aiter {}: no such folder", folder);
  if (!rev.empty()) return Tree::in_git(folder, rev);
  // An installed package keeps its binaries in aiter_meta, beside the aiter module.
  for (const char* place : {"", "/aiter_meta", "/../aiter_meta"}) {
    if (fs::is_directory(folder + place + "/hsa", unreadable)) return Tree::on_disk(folder + place);
  }
  if (fs::exists(folder + "/HEAD", unreadable) || fs::exists(folder + "/.git", unreadable))
    return Tree::in_git(folder, "");
  throw ToolError("--aiter {} has no hsa folder and is no git repository", folder);
}

std::string chip_in(const std::string& path) {
  const auto found = regex_search("(^|^hsa/|/hsa/)(gfx[0-9a-f]+)/", path);
  return found ? found->at(2) : "";
}

std::string aiter_folder(const std::string& arch) { return fmt::format("hsa/{}/pa", arch); }

std::vector<std::string> aiter_places(const std::string& path, const std::string& arch) {
  // The files have moved twice. Those at the top of hsa/ were all for gfx942.
  std::vector<std::string> folders{aiter_folder(arch) + "/", fmt::format("hsa/{}/", arch), ""};
  if (arch == "gfx942" || chip_in(path) == arch) folders.emplace_back("hsa/");
  std::vector<std::string> places;
  for (const std::string& reading : readings_of(path)) {
    if (reading.starts_with("hsa/")) {
      places.push_back(reading);
      continue;
    }
    for (const std::string& folder : folders) places.push_back(folder + reading);
  }
  return places;
}

}  // namespace pa
