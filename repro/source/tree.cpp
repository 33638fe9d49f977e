#include "repro/source/tree.hpp"

#include <algorithm>
#include <filesystem>

#include "repro/source/git.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace pa {

namespace fs = std::filesystem;

Tree Tree::in_git(const std::string& folder, const std::string& rev) {
  return {folder, Git(folder).commit(rev.empty() ? "HEAD" : rev)};
}

std::string Tree::name() const {
  return commit_.empty() ? folder_ : fmt::format("{} at {:.10}", folder_, commit_);
}

std::vector<std::optional<std::string>> Tree::read(std::vector<std::string> paths) const {
  if (!commit_.empty()) {
    for (std::string& path : paths) path = fs::path(path).lexically_normal();
    return Git(folder_).read_all(commit_, paths);
  }
  std::vector<std::optional<std::string>> contents;
  contents.reserve(paths.size());
  for (const std::string& path : paths) contents.push_back(read_from_disk(path));
  return contents;
}

void Tree::prefetch(std::vector<std::string> paths) {
  std::erase_if(paths, [&](const std::string& path) { return contents_.contains(path); });
  if (commit_.empty() || paths.empty()) return;
  auto contents = read(paths);
  for (size_t i = 0; i < paths.size(); ++i) contents_.emplace(paths[i], std::move(contents[i]));
}

std::optional<std::string> Tree::read_from_disk(const std::string& path) const {
  const fs::path file = fs::path(folder_) / path;
  try {
    if (!fs::is_regular_file(file)) return std::nullopt;
  } catch (const fs::filesystem_error& error) {
    throw ToolError("cannot read {}: {}", file.string(), error.code().message());
  }
  return read_file(file);
}

const std::optional<std::string>& Tree::content(const std::string& path) {
  if (!contents_.contains(path)) contents_.emplace(path, std::move(read({path}).front()));
  return contents_.at(path);
}

KernelFile& Tree::kernel_file(const std::string& path) {
  if (!kernel_files_.contains(path)) {
    const std::string full_path = commit_.empty() ? (fs::path(folder_) / path).string() : path;
    kernel_files_.emplace(path,
                          read_kernel_file(full_path, SharedBytes(content(path).value()), commit_));
  }
  return kernel_files_.at(path);
}

std::vector<std::string> Tree::binaries_under(const std::string& folder) const {
  std::vector<std::string> paths;
  if (commit_.empty()) {
    for (const auto& entry : fs::recursive_directory_iterator(fs::path(folder_) / folder)) {
      if (entry.is_regular_file()) paths.push_back(entry.path().lexically_relative(folder_));
    }
  } else {
    paths = Git(folder_).paths(commit_, folder);
  }
  std::erase_if(paths, [](const std::string& path) { return !is_named_as_binary(path); });
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> Tree::binaries_with(const std::string& text,
                                             const std::string& folder) const {
  std::vector<std::string> paths =
      commit_.empty() ? binaries_under(folder) : Git(folder_).paths_with(text, commit_, folder);
  std::erase_if(paths, [&](const std::string& path) {
    if (!commit_.empty()) return !is_named_as_binary(path);
    return read_from_disk(path).value_or("").find(text) == std::string::npos;
  });
  return paths;
}

std::vector<std::string> readings_of(const std::string& path) {
  // With diff.mnemonicPrefix, git writes the other four letters.
  constexpr std::string_view prefixes = "abciwo";
  const bool has_prefix =
      path.size() > 2 && path[1] == '/' && prefixes.find(path[0]) != std::string_view::npos;
  if (has_prefix) return {path, path.substr(2)};
  return {path};
}

}  // namespace pa
