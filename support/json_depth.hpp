// nlohmann's values copy themselves by recursion, and an ordered object copies its members as it
// is parsed. So deep nesting overflows the stack, and must be seen in the text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace pa {

inline bool is_nested_too_deeply(std::string_view json) {
  constexpr int64_t deepest = 64;
  int64_t depth = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < json.size() && depth <= deepest; ++at) {
    const char letter = json[at];
    if (letter == '\\') ++at;
    if (letter == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (letter == '[' || letter == '{') ++depth;
    if (letter == ']' || letter == '}') --depth;
  }
  return depth > deepest;
}

}  // namespace pa
