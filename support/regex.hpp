#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pa {

/// The first match of a POSIX extended regular expression: the whole, then up to nine groups.
/// Throws UsageError on a bad pattern.
std::optional<std::vector<std::string>> regex_search(const std::string& pattern,
                                                     const std::string& text);

/// Whether it matches at all, which is quicker to tell.
bool regex_matches(const std::string& pattern, const std::string& text);

}  // namespace pa
