// Replays corpus/TARGET/*: the seeds, and each input that once broke a parser.
#include <filesystem>

#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace pa::test {
namespace {

/// "read" or "refused". An input's name starts with the one that it must give.
std::string outcome(void (*target)(std::string_view), const std::string& input) {
  try {
    target(input);
    return "read";
  } catch (const Error&) {
    return "refused";
  }
}

TEST(Corpus, EachInputIsReadOrRefusedAsItsNameSays) {
  int inputs = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(PA_CORPUS)) {
    if (!entry.is_regular_file()) continue;
    const std::string name = entry.path().filename();
    const auto target = fuzz_targets().at(entry.path().parent_path().filename());
    testing::internal::CaptureStdout();  // An audit's reports.
    const std::string got = outcome(target, read_file(entry.path()));
    testing::internal::GetCapturedStdout();
    EXPECT_EQ(got, name.substr(0, name.find('-'))) << entry.path();
    ++inputs;
  }
  EXPECT_GT(inputs, 0);
}

}  // namespace
}  // namespace pa::test
