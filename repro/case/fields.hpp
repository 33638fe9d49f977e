// The one table of a Case's fields. It drives the flags of both programs, the keys of matrices,
// the record, the canonical command line and the help.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "repro/case/case.hpp"

namespace pa {

/// What holds for some fields, so that no other file needs a list of them.
namespace trait {
constexpr unsigned none = 0;
constexpr unsigned source = 1U << 0;         ///< Says where binaries come from. A case has one.
constexpr unsigned within_source = 1U << 1;  ///< Picks among the files of a repository.
constexpr unsigned description = 1U << 2;    ///< Says how to launch the binary.
constexpr unsigned circumstance = 1U << 3;   ///< May change between sweeps that are still compared.
constexpr unsigned batch = 1U << 4;          ///< One of the ways to give the sequences.
constexpr unsigned always_shown = 1U << 5;   ///< A command has it even at its default.
constexpr unsigned fitted = 1U << 6;         ///< `--fit` chooses it, unless it is given.
constexpr unsigned droppable = 1U << 7;      ///< Triage tries a failing case without it.
constexpr unsigned saved_in_dump = 1U << 8;  ///< Gives a dump's tensors a meaning that they lack.
constexpr unsigned hashed = 1U << 9;  ///< Names a file or dump that must stay as it is for a sweep.

constexpr unsigned names_kernel = source | within_source | description;
}  // namespace trait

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
  unsigned traits = trait::none;
  /// True when another field replaces this one, as `--seq-lens` does `--bs`.
  bool (*is_replaced)(const Case&) = [](const Case&) { return false; };

  Kind kind() const { return access.kind; }
  /// True for any of `wanted`.
  bool has(unsigned wanted) const { return (traits & wanted) != 0; }
  /// Its position in the table.
  size_t index() const;
  /// The name in a record: with underscores.
  std::string key() const;
  /// Reads any spelling, and marks the field as given. Throws UsageError, naming the flag.
  void set(Case& c, std::string_view text) const;
  /// The canonical spelling, which set() reads back; empty for a value that is not set.
  std::string get(const Case& c) const { return access.print(c); }
  /// Back to the default, and not given.
  void reset(Case& c) const;

  /// In a case with `--mla`, or in one without.
  const std::string& default_value(bool mla = false) const;
  bool has_mla_default() const { return default_value(true) != default_value(false); }
  bool is_default(const Case& c) const { return get(c) == default_value(c.mla); }
  bool is_given(const Case& c) const { return c.given[index()] || !is_default(c); }
  bool is_left_to_fit(const Case& c) const { return c.fit && has(trait::fitted) && !is_given(c); }
  /// False when the member's value says nothing of `c`.
  bool applies(const Case& c) const { return !is_replaced(c) && !is_left_to_fit(c); }
};

const std::vector<Field>& fields();

/// By name or alias, in any letter case, with hyphens or underscores. Null when there is none.
const Field* find_field(std::string_view name);
/// As find_field(), but throws UsageError with a suggestion.
const Field& field(std::string_view name);

/// "read --ctx 16k as 16384" when `typed` could mean something else to its writer, or "".
std::string reading_note(const Field& field, std::string_view typed);

}  // namespace pa
