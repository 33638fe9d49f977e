// The values in a line: one token, a list, or a list of pairs.
#pragma once

#include <optional>
#include <span>

#include "repro/intake/spellings.hpp"
#include "repro/intake/tokens.hpp"

namespace pa {

/// As a flag would take it. Nothing when the token is not of that kind.
std::optional<std::string> value_of(const Token& token, ValueKind kind);
/// The same, and also a small number in words.
std::optional<std::string> count_or_value(const Token& token, ValueKind kind);

struct Values {
  std::vector<std::string> items;  ///< None where there is no value, or one that is a formula.
  bool are_pairs = false;          ///< `[(1, 213), (3, 16)]` or `1:213,3:16`.
  bool is_ratio = false;           ///< `32/8` or `32:8`.
  size_t end = 0;                  ///< The token after them.
};

/// Those that start at token `at`. Spaces separate them only after a flag.
Values values_at(std::span<const Token> tokens, size_t at, ValueKind kind, bool follows_flag);

}  // namespace pa
