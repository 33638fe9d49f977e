#include "repro/source/git_file.hpp"

#include "repro/source/single_file.hpp"
#include "repro/source/tree.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

class GitFile : public SingleFileSource {
 public:
  GitFile(Tree tree, std::string path) : tree_(std::move(tree)), path_(std::move(path)) {}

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

std::unique_ptr<Source> open_git_file(const std::string& repository, const std::string& rev,
                                      const std::string& path) {
  return std::make_unique<GitFile>(Tree::in_git(repository, rev), path);
}

}  // namespace pa
