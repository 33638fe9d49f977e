// The files under a folder, or those of one commit, by their relative paths.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "repro/source/kernel_file.hpp"

namespace pa {

/// Each file is read once. Failures throw ToolError.
class Tree {
 public:
  static Tree on_disk(const std::string& folder) { return {folder, ""}; }
  /// An empty `rev` is HEAD.
  static Tree in_git(const std::string& folder, const std::string& rev);

  /// "DIR" or "DIR at 0123456789".
  std::string name() const;
  /// Empty on disk.
  const std::string& commit() const { return commit_; }
  /// Nothing for a file that is not there. These are not kept.
  std::vector<std::optional<std::string>> read(std::vector<std::string> paths) const;
  /// Reads several files at once for content(), which in git is quicker than one by one.
  void prefetch(std::vector<std::string> paths);
  /// Nothing when there is no such file.
  const std::optional<std::string>& content(const std::string& path);
  /// The file must exist.
  KernelFile& kernel_file(const std::string& path);
  /// The paths of the binaries under `folder`, at any depth, in order.
  std::vector<std::string> binaries_under(const std::string& folder) const;
  /// Those of them that have `text` among their bytes.
  std::vector<std::string> binaries_with(const std::string& text, const std::string& folder) const;

 private:
  Tree(std::string folder, std::string commit)
      : folder_(std::move(folder)), commit_(std::move(commit)) {}

  std::optional<std::string> read_from_disk(const std::string& path) const;

  std::string folder_;
  std::string commit_;
  std::map<std::string, std::optional<std::string>> contents_;
  std::map<std::string, KernelFile> kernel_files_;
};

/// What a typed path can mean: itself, and then itself without the `a/` or `b/` of `git diff`.
std::vector<std::string> readings_of(const std::string& path);

}  // namespace pa
