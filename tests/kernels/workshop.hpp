// Compiles kernels and runs the real programs on them, as a user would.
#pragma once

#include <string>

#include <gtest/gtest.h>

#include "support/process.hpp"
#include "tests/common/temp_dir.hpp"

namespace pa::test {

/// A folder with links to examples/, kernels/ and matrices/. Its shell finds pa-repro, pa-sweep,
/// `clang++-22` and `nvcc` as the build did, and has `hip ARGS` to compile device code and `library
/// OUT BUNDLE... [C FILE]` to embed that in a shared library as a linker does.
class Workshop : public testing::Test {
 protected:
  Workshop();

  /// Both output streams are in `out`.
  ProcessResult sh(const std::string& command) const;
  /// The output of a command that must exit with `exit_code`.
  std::string run(const std::string& command, int exit_code = 0) const;
  /// The same, up to the end of its first line.
  std::string headline(const std::string& command, int exit_code = 0) const;
  void write(const std::string& name, const std::string& content) const;

 private:
  TempDir dir_;
};

/// Whether `text` is `pattern`, in which each "..." stands for any text.
testing::AssertionResult reads_as(const std::string& text, const std::string& pattern);

}  // namespace pa::test
