// Replays corpus/TARGET/*: the seeds, and each input that once broke a parser.
#include <filesystem>
#include <string>
#include <string_view>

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

// These two are too large for seeds. A reader that took quadratic time would pass ctest's limit.
TEST(Corpus, LongWordsInALogAreRead) {
  std::string log;
  for (int i = 0; i < 100; ++i) log += std::string(120'000, 'a') + " see example.com\n";
  EXPECT_EQ(outcome(fuzz_targets().at("log"), log), "read");
}

TEST(Corpus, ALargeTableInAModelIsPassedOver) {
  std::string table = R"({"table": {"first": 0)";
  for (int i = 0; i < 1'000'000; ++i) table += ", \"t" + std::to_string(i) + "\": 0";
  EXPECT_EQ(outcome(fuzz_targets().at("model"), table + R"(}, "n_head": 8, "head_dim": 64})"),
            "read");
}

}  // namespace
}  // namespace pa::test
