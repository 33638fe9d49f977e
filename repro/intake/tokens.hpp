// A line of prose, code or shell, cut into words, numbers and marks. Quotes and markup are dropped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pa {

struct Token {
  enum class Kind { word, number, mark, end };

  Kind kind = Kind::end;
  std::string text;
  std::string key;  ///< In lower case, and with nothing between its parts: "headsize".
  size_t begin = 0;
  size_t end = 0;

  bool is_word() const { return kind == Kind::word; }
  bool is_number() const { return kind == Kind::number; }
  bool is_flag() const { return is_word() && text.starts_with('-'); }
  /// True when `keys`, which spaces separate, has its key.
  bool is_one_of(std::string_view keys) const;
};

/// The last one is an `end`.
std::vector<Token> tokens_of(std::string_view line);

/// True when `word` is one of `words`, which spaces separate.
bool is_among(std::string_view word, std::string_view words);

}  // namespace pa
