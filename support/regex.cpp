#include "support/regex.hpp"

#include <array>
#include <map>

#include <regex.h>

#include "support/errors.hpp"

namespace pa {

namespace {

class CompiledPattern {
 public:
  explicit CompiledPattern(const std::string& pattern) {
    // glibc's compiler recurses on nesting, and expands counted repeats in memory.
    if (pattern.size() > 1000 || pattern.find('{') != std::string::npos) {
      throw UsageError("a pattern has at most 1,000 characters, and no {{m,n}}");
    }
    if (const int code = regcomp(&compiled_, pattern.c_str(), REG_EXTENDED); code != 0) {
      std::array<char, 200> message{};
      regerror(code, &compiled_, message.data(), message.size());
      throw UsageError("'{}' is not a regular expression: {}", pattern, message.data());
    }
  }
  CompiledPattern(const CompiledPattern&) = delete;
  CompiledPattern& operator=(const CompiledPattern&) = delete;
  ~CompiledPattern() { regfree(&compiled_); }

  const regex_t* get() const { return &compiled_; }

 private:
  regex_t compiled_{};
};

/// The same few patterns are tried on each of a library's thousands of kernels.
const regex_t* compiled(const std::string& pattern) {
  thread_local std::map<std::string, CompiledPattern> known;
  return known.try_emplace(pattern, pattern).first->second.get();
}

}  // namespace

bool regex_matches(const std::string& pattern, const std::string& text) {
  return regexec(compiled(pattern), text.c_str(), 0, nullptr, 0) == 0;
}

std::optional<std::vector<std::string>> regex_search(const std::string& pattern,
                                                     const std::string& text) {
  std::array<regmatch_t, 10> places{};
  if (regexec(compiled(pattern), text.c_str(), places.size(), places.data(), 0) != 0)
    return std::nullopt;
  std::vector<std::string> groups;
  groups.reserve(places.size());
  for (const regmatch_t& place : places) {
    groups.push_back(place.rm_so < 0 ? "" : text.substr(place.rm_so, place.rm_eo - place.rm_so));
  }
  return groups;
}

}  // namespace pa
