#include "repro/source/source.hpp"

#include <filesystem>
#include <optional>

#include "repro/source/aiter_table.hpp"
#include "repro/source/git.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace pa {
namespace {

namespace fs = std::filesystem;

/// The files under a folder, or those of one commit.
class Tree {
 public:
  static Tree on_disk(const std::string& folder) { return {folder, ""}; }
  static Tree in_git(const std::string& folder, const std::string& rev) {
    return {folder, Git(folder).commit(rev.empty() ? "HEAD" : rev)};
  }

  std::optional<BinaryFile> find(const fs::path& path) const {
    if (commit_.empty()) {
      const fs::path file = folder_ / path;
      if (!fs::is_regular_file(file)) return std::nullopt;
      return BinaryFile{path.filename(), file, "", read_file(file)};
    }
    auto content = Git(folder_).read(commit_, path.lexically_normal());
    if (!content) return std::nullopt;
    return BinaryFile{path.filename(), path, commit_, std::move(*content)};
  }

  std::string name() const {
    return commit_.empty() ? folder_ : fmt::format("{} at {:.10}", folder_, commit_);
  }

 private:
  Tree(std::string folder, std::string commit)
      : folder_(std::move(folder)), commit_(std::move(commit)) {}

  std::string folder_;
  std::string commit_;
};

Tree aiter_tree(const Case& c) {
  if (!fs::is_directory(c.aiter)) throw ToolError("--aiter {}: no such folder", c.aiter);
  if (!c.rev.empty()) return Tree::in_git(c.aiter, c.rev);
  // An installed package keeps its binaries in aiter_meta, beside the aiter module.
  for (const char* place : {"", "/aiter_meta", "/../aiter_meta"}) {
    if (fs::is_directory(c.aiter + place + "/hsa")) return Tree::on_disk(c.aiter + place);
  }
  if (fs::exists(c.aiter + "/HEAD") || fs::exists(c.aiter + "/.git")) {
    return Tree::in_git(c.aiter, "");
  }
  throw ToolError("--aiter {} has no hsa folder and is no git repository", c.aiter);
}

BinaryFile find_in_aiter(const Case& c, const std::string& arch) {
  const Tree tree = aiter_tree(c);
  const std::string folder = fmt::format("hsa/{}/pa/", arch);
  std::string name = c.path;
  if (name.empty()) {
    const auto table = tree.find(folder + "pa_asm.csv");
    if (!table) {
      throw ToolError(
          "{} has no {}pa_asm.csv to choose from; try --arch, or name a file with --path",
          tree.name(), folder);
    }
    name = aiter_choice(table->content, c);
  }
  // The files have moved twice. Those at the top of hsa/ were all for gfx942.
  std::vector<std::string> places{folder, fmt::format("hsa/{}/", arch), ""};
  if (arch == "gfx942") places.emplace_back("hsa/");
  for (const std::string& place : places) {
    if (auto file = tree.find(place + name)) return std::move(*file);
  }
  throw ToolError("{} has no {} for {}", tree.name(), name, arch);
}

}  // namespace

bool is_bundled(const Case& c) {
  return c.aiter.empty() && c.git.empty() &&
         (c.kernel.starts_with("builtin:") || c.kernel.starts_with("specimen:"));
}

BinaryFile find_binary(const Case& c, const std::string& arch) {
  try {
    if (!c.aiter.empty()) return find_in_aiter(c, arch);
    if (c.git.empty()) return {fs::path(c.kernel).filename(), c.kernel, "", read_file(c.kernel)};
    const Tree tree = Tree::in_git(c.git, c.rev);
    if (auto file = tree.find(c.path)) return std::move(*file);
    throw ToolError("{} has no file {}", tree.name(), c.path);
  } catch (const fs::filesystem_error& error) {
    throw ToolError("cannot read {}: {}", error.path1().string(), error.code().message());
  }
}

}  // namespace pa
