// The one table of a Case's fields. It drives the flags of both programs, the keys of matrices,
// the record, the canonical command line and the help.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "repro/case/case.hpp"

namespace pa {

struct Field {
  enum class Kind {
    integer,
    real,
    yes_no,
    word,  ///< One of a few names; never holds a comma.
    text,  ///< Anything, such as a revision or a symbol.
    path,  ///< Text that names a file or folder; `--kernel` also takes `builtin:` and `specimen:`.
    list,  ///< Commas separate the items of one value.
  };

  /// How a member is read and printed.
  struct Access {
    Kind kind;
    std::string value_name;
    std::function<void(Case&, std::string_view)> parse;
    std::function<std::string(const Case&)> print;
    std::vector<std::string> choices = {};
  };

  std::string name;  ///< The flag without its dashes.
  std::string group;
  Access access;
  std::string help;
  std::vector<std::string> aliases = {};
  /// False when another field replaces this one, as `--seq-lens` does `--bs`.
  bool (*applies)(const Case&) = [](const Case&) { return true; };

  Kind kind() const { return access.kind; }
  /// The name in a record: with underscores.
  std::string key() const;
  /// Reads any spelling. Throws UsageError, naming the flag.
  void set(Case& c, std::string_view text) const;
  /// The canonical spelling, which set() reads back; empty for a value that is not set.
  std::string get(const Case& c) const { return access.print(c); }
};

const std::vector<Field>& fields();

/// By name or alias, in any letter case, with hyphens or underscores. Null when there is none.
const Field* find_field(std::string_view name);
/// As find_field(), but throws UsageError with a suggestion.
const Field& field(std::string_view name);

/// "read --ctx 16k as 16384" when `typed` could mean something else to its writer, or "".
std::string reading_note(const Field& field, std::string_view typed);

}  // namespace pa
