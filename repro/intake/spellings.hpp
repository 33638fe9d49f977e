// How people write the shape of a case. A new spelling is a word in one of these tables.
//
// Words are keys, as tokens.hpp makes them, so "headsize" stands for head_size, --head-size,
// headSize and "head size". A quantity is a field, or one that claims.cpp or pasted_line.cpp turns
// into fields. An empty one is for a phrase that only seems to speak of the case.
#pragma once

#include <span>
#include <string_view>

namespace pa {

enum class ValueKind { number, type, truth, chip, word };

/// Where two statements disagree, the firmer one holds.
enum class Firmness { implied, bare, loose, firm };

/// NAME=VALUE, NAME: VALUE, --NAME VALUE, "NAME of VALUE", "NAME VALUE" or NAME16.
struct NameSpelling {
  std::string_view quantity;
  ValueKind kind;
  std::string_view names;
  std::string_view terse_names = {};  ///< Those that count only before `=` or `:`, or as a flag.
  Firmness firmness = Firmness::firm;

  /// True for any of its names, terse or not.
  bool has_name(std::string_view key) const;
};

/// VALUE NOUN: "16 query heads", "fp8 KV cache".
struct NounSpelling {
  std::string_view quantity;
  ValueKind kind;
  std::string_view nouns;
};

/// A flag with one dash, whose meaning is that of the script that takes it.
struct ShortFlag {
  std::string_view script;  ///< How its name starts. The first row that fits holds.
  std::string_view flag;
  std::string_view quantity;
  ValueKind kind;
};

/// Words that say something with no value.
struct Keyword {
  std::string_view words;
  std::string_view quantity;
  std::string_view value;
};

/// A name that people mean different things by.
struct Ambiguity {
  std::string_view names;
  std::string_view meanings;
  std::string_view field;  ///< The line is refused unless this is known otherwise. May be empty.
};

/// True when `key` is one of `names`, perhaps as a plural, or with a word before or after it that
/// changes nothing: "cacheblocksize", "headsperrank".
bool is_spelling_of(std::string_view key, std::string_view names);

std::span<const NameSpelling> name_spellings();
std::span<const NounSpelling> noun_spellings();
std::span<const ShortFlag> short_flags();
std::span<const Keyword> keywords();
std::span<const Ambiguity> ambiguities();

}  // namespace pa
