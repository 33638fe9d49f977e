#include "tests/common/aiter.hpp"

#include <cstdlib>

#include "support/process.hpp"
#include "support/text.hpp"

namespace pa::test {

void WithAiter::SetUp() {
  if (aiter().empty()) GTEST_SKIP() << "set AITER_GIT to a clone of ROCm/aiter";
}

std::string WithAiter::aiter() {
  const char* path = std::getenv("AITER_GIT");
  return path != nullptr ? path : "";
}

std::vector<std::string> WithAiter::aiter_binaries(const std::string& rev,
                                                   const std::vector<std::string>& folders) {
  std::vector<std::string> command{"git", "-C", aiter(), "ls-tree", "-r", "--name-only", rev};
  for (const std::string& folder : folders)
    command.insert(command.end(), {"hsa/gfx942/" + folder, "hsa/gfx950/" + folder});
  const auto listing = run_process(command);
  EXPECT_EQ(listing.exit_code, 0) << listing.err;
  auto paths = split(listing.out, "\n");
  std::erase_if(paths, [](const std::string& path) { return !path.ends_with(".co"); });
  return paths;
}

std::string WithAiter::aiter_file(const std::string& rev, const std::string& path) {
  const auto blob = run_process({"git", "-C", aiter(), "cat-file", "blob", rev + ":" + path});
  EXPECT_EQ(blob.exit_code, 0) << blob.err;
  return blob.out;
}

}  // namespace pa::test
