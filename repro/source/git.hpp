// Reads files straight from a git repository, bare or not, with no checkout.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/process.hpp"

namespace pa {

class Git {
 public:
  explicit Git(std::string folder) : folder_(std::move(folder)) {}

  /// The full id of the commit that `rev` names. Throws ToolError when there is none.
  std::string commit(const std::string& rev) const;
  /// With one process. Nothing for a file that the commit lacks.
  std::vector<std::optional<std::string>> read_all(const std::string& commit,
                                                   std::span<const std::string> paths) const;
  /// Of the commit's files under `folder`, which is "." for all of them.
  std::vector<std::string> paths(const std::string& commit, const std::string& folder) const;
  /// The same, of those that have `text` in them.
  std::vector<std::string> paths_with(const std::string& text, const std::string& commit,
                                      const std::string& folder) const;
  /// By its path at `to`, the path at `from` of each file that git takes for renamed. An empty `to`
  /// is the working tree.
  std::map<std::string, std::string> renames(const std::string& from, const std::string& to) const;
  /// The output of `git arguments...`. Throws ToolError with git's message when it fails.
  std::string run(const std::vector<std::string>& arguments, std::string_view input = {}) const;

 private:
  ProcessResult attempt(const std::vector<std::string>& arguments, std::string_view input) const;
  std::string output_of(ProcessResult result) const;

  std::string folder_;
};

}  // namespace pa
