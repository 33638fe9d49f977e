#include "repro/source/single_file.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "repro/source/tree.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace pa {
namespace {

/// In a folder of builds, these too are binaries.
bool is_named_as_build(const std::filesystem::path& path) {
  const std::string ending = path.extension();
  return ending.empty() || ending == ".o" || ending == ".out";
}

class DiskFile : public SingleFileSource {
 public:
  explicit DiskFile(std::string path) : path_(std::move(path)) {}

  std::vector<std::string> list() const override {
    if (!std::filesystem::is_directory(path_)) return {path_};
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
      if (!entry.is_regular_file() || entry.path().filename().string().starts_with('.')) continue;
      if (is_named_as_binary(entry.path()) || is_named_as_build(entry.path()))
        paths.push_back(entry.path());
    }
    std::ranges::sort(paths, [](auto& a, auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
    return paths;
  }

 private:
  KernelFile read() override { return read_kernel_file(path_, read_file(path_)); }

  std::string path_;
};

class GitFile : public SingleFileSource {
 public:
  GitFile(Tree tree, std::string path) : tree_(std::move(tree)), path_(std::move(path)) {}

  std::vector<std::string> list() const override { return tree_.binaries_under("."); }

 private:
  KernelFile read() override {
    for (const std::string& path : readings_of(path_)) {
      if (tree_.content(path)) return tree_.kernel_file(path);
    }
    throw ToolError("{} has no file {}", tree_.name(), path_);
  }

  Tree tree_;
  std::string path_;
};

}  // namespace

std::unique_ptr<Source> open_disk_file(const std::string& path) {
  return std::make_unique<DiskFile>(path);
}

std::unique_ptr<Source> open_git_file(const std::string& repository, const std::string& rev,
                                      const std::string& path) {
  return std::make_unique<GitFile>(Tree::in_git(repository, rev), path);
}

}  // namespace pa
