// AITER's real binaries, read from the git repository that AITER_GIT names.
#pragma once

#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace pa::test {

/// The revision that the docs call AITER's head.
inline const std::string aiter_head = "e4048607a5";

/// A fixture whose tests show as skipped without AITER_GIT.
class WithAiter : public testing::Test {
 protected:
  void SetUp() override;

  static std::string aiter();
  /// The paths of the code objects in these folders of both architectures at `rev`.
  static std::vector<std::string> aiter_binaries(const std::string& rev,
                                                 const std::vector<std::string>& folders = {"pa"});
  static std::string aiter_file(const std::string& rev, const std::string& path);
};

}  // namespace pa::test
