// The pieces of a JUnit file with one suite. They escape their texts.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace pa::sweep::junit {

struct Totals {
  size_t tests = 0;
  size_t failures = 0;
  size_t errors = 0;
  size_t skipped = 0;
};

using Properties = std::vector<std::pair<const char*, std::string>>;

std::string head(const std::string& title, Totals totals, const Properties& properties);

struct TestCase {
  std::string group;
  std::string name;
  const char* element = nullptr;  ///< "failure", "error", "skipped", or null for one that passes.
  std::string message;
  std::string body;
  double seconds = 0;

  std::string text() const;
};

constexpr const char* tail = "</testsuite>\n</testsuites>\n";

}  // namespace pa::sweep::junit
