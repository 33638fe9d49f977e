#include "repro/source/aiter.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "repro/case/spelling.hpp"
#include "repro/source/aiter_choice.hpp"
#include "repro/source/symbol_search.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

namespace fs = std::filesystem;

const std::vector<Target> aiter_chips{{"gfx950"}, {"gfx942"}};

/// Each has a folder under each chip's, with a table named after it.
constexpr std::array<std::string_view, 3> kinds{"pa", "mla", "mla_v4"};

/// The meaning of some MLA arguments has changed with these files, while the binaries' paths
/// stayed.
const std::vector<std::string> mla_launcher{"aiter/mla.py", "csrc/py_itfs_cu/asm_mla.cu"};

std::string_view kind_for(const Case& c) {
  if (is_mla_v4(c)) return "mla_v4";
  // MLA's prefill has a V of its own, which is narrower than K.
  return c.mla || c.v_size() != c.head_size ? "mla" : "pa";
}

std::string folder_of(std::string_view kind, const std::string& arch) {
  return fmt::format("hsa/{}/{}", arch, kind);
}

std::string table_path(std::string_view kind, const std::string& arch) {
  return fmt::format("{}/{}_asm.csv", folder_of(kind, arch), kind);
}

bool is_named_as_mla(const std::string& path) {
  return lower(fs::path(path).filename().string()).starts_with("mla_");
}

class Aiter : public Source {
 public:
  explicit Aiter(const Case& c)
      : tree_(aiter_tree(c.aiter, c.rev)),
        path_(c.path),
        has_arch_(!c.arch.empty()),
        symbol_(split_symbol(c.symbol).name) {
    if (path_.empty() && !symbol_.empty()) homes_ = find_symbol(tree_, "hsa", symbol_);
  }

  std::string name() override {
    return path_.empty() || has_arch_ ? "AITER's paged attention" : path_;
  }

  std::vector<Target> targets() override {
    if (has_arch_ || (path_.empty() && !is_named_by_symbol())) return aiter_chips;
    if (const std::string chip = chip_in(path_); !chip.empty()) return {{chip}};
    std::vector<Target> served;
    for (const Target& chip : aiter_chips) {
      if (path_.empty() ? !homes_on(chip.arch).empty() : has_file_for(chip.arch))
        served.push_back(chip);
    }
    return served.empty() ? aiter_chips : served;  // Reading the file will say what is wrong.
  }

  /// The launcher chooses by a call's longest query.
  std::vector<CallRange> call_groups(const Case& c) const override {
    std::vector<CallRange> groups{c.all_calls()};
    if (!path_.empty()) return groups;
    const std::vector<int64_t> calls = c.distinct_calls(c.all_calls());
    int64_t qlen = c.longest_query({calls.front(), calls.front() + 1});
    for (const int64_t call : calls) {
      const int64_t own = c.longest_query({call, call + 1});
      if (own == qlen) continue;
      groups.back().end = call;
      groups.push_back({call, c.all_calls().end});
      qlen = own;
    }
    return groups;
  }

  const KernelFile& file_for(const Case& c, CallRange calls, const std::string& arch) override {
    if (is_named_by_symbol()) return described_file(home_for(c, calls, arch), arch);
    if (homes_ && !homes_->is_mentioned)
      throw ToolError("no binary of {} has a kernel {}", tree_.name(), symbol_);
    const std::string name = path_.empty() ? choose(c, c.longest_query(calls), arch) : path_;
    if (const auto path = locate(name, arch)) return described_file(*path, arch);
    throw ToolError("{} has no {} for {}", tree_.name(), name, arch);
  }

  std::string why_unused(const KernelFile& file, const std::string& arch) override {
    const std::string& name = file.identity.name;
    const auto kind = kind_beside(paths_.at(&file), arch);
    if (!kind) return "";
    const AiterTable& table = table_of(*kind, arch);
    const auto reaches_it = [&](const AiterTable::Row& row) {
      return row.at("co_name") == name && (kind != "mla" || is_mla_row_reached(table, row, arch));
    };
    if (std::ranges::any_of(table.rows(), reaches_it)) return "";
    return fmt::format("no row of AITER's {}_asm.csv reaches this file", *kind);
  }

 private:
  std::string choose(const Case& c, int64_t qlen, const std::string& arch) {
    const std::string_view kind = kind_for(c);
    const AiterTable& table = table_of(kind, arch);
    return kind == "pa" ? choose_paged_kernel(table, c, qlen)
                        : choose_mla_kernel(table, c, qlen, arch);
  }

  /// A part of a name only picks among the kernels of the file that the table chooses.
  bool is_named_by_symbol() const { return homes_ && !homes_->paths.empty(); }

  std::vector<std::string> homes_on(const std::string& arch) {
    std::vector<std::string> paths = homes_->paths;
    std::erase_if(paths, [&](const std::string& path) { return !is_for(path, arch); });
    return paths;
  }

  std::string home_for(const Case& c, CallRange calls, const std::string& arch) {
    const std::vector<std::string> paths = homes_on(arch);
    if (paths.empty())
      throw ToolError("{} has {} only in {}", tree_.name(), symbol_, prose_list(homes_->paths));
    if (paths.size() == 1) return paths[0];
    try {
      const auto chosen = locate(choose(c, c.longest_query(calls), arch), arch);
      if (std::ranges::count(paths, chosen) > 0) return *chosen;
    } catch (const Error& error) {
      log::debug("the table chooses none: {}", error.what());
    }
    throw ToolError("{} have a kernel {}, such as {} and {}; name one with --path",
                    count_of(std::ssize(paths), "file"), symbol_, paths[0], paths[1]);
  }

  std::optional<std::string> locate(const std::string& name, const std::string& arch) {
    const std::vector<std::string> places = aiter_places(name, arch);
    auto wanted = is_named_as_mla(name) ? mla_launcher : std::vector{table_path("pa", arch)};
    wanted.insert(wanted.end(), places.begin(), places.end());
    tree_.prefetch(wanted);
    for (const std::string& path : places) {
      if (tree_.content(path)) return path;
    }
    return std::nullopt;
  }

  /// Outside the chips' folders, only the file itself can tell.
  bool is_for(const std::string& path, const std::string& arch) {
    const std::string chip = chip_in(path);
    return chip.empty() ? any_runs_on(tree_.kernel_file(path).targets(), arch) : chip == arch;
  }

  bool has_file_for(const std::string& arch) {
    const auto path = locate(path_, arch);
    return path && is_for(*path, arch);
  }

  /// Of the table that lies in the file's folder.
  std::optional<std::string_view> kind_beside(const std::string& path, const std::string& arch) {
    for (const std::string_view kind : kinds) {
      if (fs::path(path).parent_path() == folder_of(kind, arch) &&
          tree_.content(table_path(kind, arch)))
        return kind;
    }
    return std::nullopt;
  }

  const KernelFile& described_file(const std::string& path, const std::string& arch) {
    KernelFile& file = tree_.kernel_file(path);
    paths_[&file] = path;
    if (file.launcher.empty()) {
      for (const std::string& part : aiter_launcher_of(path))
        file.launcher += tree_.content(part).value_or("");
    }
    if (file.listing.empty() && kind_beside(path, arch) == "pa") {
      file.listing = table_of("pa", arch).listing_of(file.identity.name);
    }
    return file;
  }

  const AiterTable& table_of(std::string_view kind, const std::string& arch) {
    const std::string path = table_path(kind, arch);
    if (tables_.contains(path)) return tables_.at(path);
    const auto& text = tree_.content(path);
    if (!text) {
      throw ToolError("{} has no {} to choose from; try --arch, or name a file with --path",
                      tree_.name(), path);
    }
    // Older revisions lack these columns, and have only such kernels.
    const AiterTable::Row paged{{"blkSz", "16"}, {"ps", "0"}, {"qTile", "0"}, {"quant_type", "0"}};
    const AiterTable::Row mla{{"lse", "0"}, {"cprr", "0"}, {"ps", "0"}};
    const std::string name = fs::path(path).filename();
    return tables_.try_emplace(path, name, *text, kind == "pa" ? paged : mla).first->second;
  }

  Tree tree_;
  std::string path_;
  bool has_arch_;
  std::string symbol_;
  std::optional<SymbolHomes> homes_;  ///< With --symbol and no --path.
  std::map<const KernelFile*, std::string> paths_;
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

std::string aiter_folder(const Case& c, const std::string& arch) {
  return folder_of(kind_for(c), arch);
}

std::vector<std::string> aiter_launcher_of(const std::string& name) {
  return is_named_as_mla(name) ? mla_launcher : std::vector<std::string>();
}

std::vector<std::string> aiter_places(const std::string& path, const std::string& arch) {
  // The files have moved twice. Those outside the chips' folders were all for gfx942.
  std::vector<std::string> folders =
      texts_of(kinds, [&](std::string_view kind) { return folder_of(kind, arch) + "/"; });
  folders.insert(folders.end(), {fmt::format("hsa/{}/", arch), ""});
  if (arch == "gfx942" || chip_in(path) == arch)
    folders.insert(folders.end(), {"hsa/mla/", "hsa/"});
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
