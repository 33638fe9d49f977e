#include "support/regex.hpp"

#include <array>

#include <regex.h>

#include "support/errors.hpp"

namespace pa {

std::optional<std::vector<std::string>> regex_search(const std::string& pattern,
                                                     const std::string& text) {
  // glibc's compiler recurses on nesting, and expands counted repeats in memory.
  if (pattern.size() > 1000 || pattern.find('{') != std::string::npos) {
    throw UsageError("a pattern has at most 1,000 characters, and no {{m,n}}");
  }
  regex_t compiled;
  if (const int code = regcomp(&compiled, pattern.c_str(), REG_EXTENDED); code != 0) {
    std::array<char, 200> message{};
    regerror(code, &compiled, message.data(), message.size());
    throw UsageError("'{}' is not a regular expression: {}", pattern, message.data());
  }
  std::array<regmatch_t, 10> places{};
  const bool found = regexec(&compiled, text.c_str(), places.size(), places.data(), 0) == 0;
  regfree(&compiled);
  if (!found) return std::nullopt;
  std::vector<std::string> groups;
  groups.reserve(places.size());
  for (const regmatch_t& place : places) {
    groups.push_back(place.rm_so < 0 ? "" : text.substr(place.rm_so, place.rm_eo - place.rm_so));
  }
  return groups;
}

}  // namespace pa
