// The tokens of a pasted line, looked up in the tables of spellings.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "repro/case/fields.hpp"
#include "repro/intake/spellings.hpp"
#include "repro/intake/tokens.hpp"

namespace pa {

constexpr std::string_view assignment_marks = "= ==";

/// Words in a row, joined.
struct Phrase {
  std::string key;
  size_t end;  ///< The token after it.
};

/// What a name means, if a value of its kind follows.
struct Meaning {
  std::string_view quantity;
  ValueKind kind;
  Firmness firmness = Firmness::firm;
  bool is_plain = true;
};

class Line {
 public:
  /// `is_mla` is what flags and files have said.
  Line(std::string text, bool is_mla);

  std::span<const Token> tokens() const { return tokens_; }
  /// Past the last, it is an `end`.
  const Token& token(size_t at) const;
  /// As it was typed, from token `first` up to `end`.
  std::string text_of(size_t first, size_t end) const;

  /// The longest first. A slash between two words is read through, as in "q/kv".
  std::vector<Phrase> phrases_at(size_t at) const;
  /// True for a flag, and for a name before `=`.
  bool is_assigned(const Phrase& name) const;
  /// The token where its value would start.
  size_t value_after(const Phrase& name) const;
  std::vector<Meaning> meanings_of(const Phrase& name) const;
  /// The noun that the value at `at` has after it, and the token after that.
  std::optional<std::pair<const NounSpelling*, size_t>> noun_after(size_t at) const;

 private:
  bool goes_on(const Phrase& noun, ValueKind kind) const;

  std::string text_;
  std::vector<Token> tokens_;
  std::string script_;  ///< Whose flags it has.
};

/// False for a field that could name a file to write or to load, or loosen the check.
bool may_come_from_prose(const Field& named);

}  // namespace pa
