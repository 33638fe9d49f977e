// A folder laid out as AITER's repository is, with the kernels of made_up_kernels.hip in it.
#pragma once

#include <string>

#include "tests/common/temp_dir.hpp"

namespace pa::test {

/// The path of a kernel that CMakeLists.txt builds.
std::string made_up_kernel(const std::string& name, const std::string& arch = "gfx950");

/// Each chip's table lists decode.co, masked.co and unmasked.co, all for bf16. persistent.co and
/// persistent-page-scales.co lie beside them. gfx942 alone has two-tokens.co.
class MadeUpAiter : public TempDir {
 public:
  MadeUpAiter();

  /// Puts the kernel `name` at `path` in the tree.
  void place(const std::string& name, const std::string& path,
             const std::string& arch = "gfx950") const;
  /// Commits the whole tree, in a repository that is made when it is first needed. Returns the id.
  std::string commit() const;
  /// " --device sim --aiter FOLDER ".
  std::string flags() const;
};

}  // namespace pa::test
