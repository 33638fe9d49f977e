// Values as people type them. Each parser throws UsageError, quoting the text that it refuses.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "repro/case/case.hpp"
#include "repro/case/verdict.hpp"
#include "support/numbers.hpp"

namespace pa {

bool parse_yes_no(std::string_view text);
/// "gfx942" for `gfx942:sramecc+:xnack-` or `MI300X`; "sm_90" for `H100`.
std::string parse_arch(std::string_view text);

/// `1:213,3:16` or `[(1, 213), (3, 16)]`.
std::vector<SeqLen> parse_seq_lens(std::string_view text);
/// `96:1540:3,64:6361:3`, as bs:ctx:qlen.
std::vector<Shape> parse_shapes(std::string_view text);
PageIds parse_page_ids(std::string_view text);
DeviceChoice parse_device(std::string_view text);

/// The items of a list, whatever brackets and separators it was typed with. "none" has none.
std::vector<std::string> parse_list(std::string_view text);

/// One value of an enumeration: its name, and other spellings separated by spaces.
struct Spelling {
  std::string_view name;
  std::string_view others = {};
};

// The spellings of each enumeration, in the order of its values.
std::span<const Spelling> spellings_like(DType);
std::span<const Spelling> spellings_like(KvScale);
std::span<const Spelling> spellings_like(KvLayout);
std::span<const Spelling> spellings_like(Causal);
std::span<const Spelling> spellings_like(Pattern);
std::span<const Spelling> spellings_like(Poison);
std::span<const Spelling> spellings_like(Placement);
std::span<const Spelling> spellings_like(CheckLevel);
std::span<const Spelling> spellings_like(PageIds::Mode);
std::span<const Spelling> spellings_like(DeviceKind);
std::span<const Spelling> spellings_like(sim::Schedule);
std::span<const Spelling> spellings_like(Verdict);
std::span<const Spelling> spellings_like(Fault::Kind);
std::span<const Spelling> spellings_like(Fault::Access);
std::span<const Spelling> spellings_like(Mismatch::Kind);

template <class Enum>
std::span<const Spelling> spellings() {
  return spellings_like(Enum{});
}

std::vector<std::string> names_of(std::span<const Spelling> choices);

/// Ignores letter case, the difference between `-` and `_`, and a `torch.` prefix.
size_t parse_choice(std::string_view text, std::span<const Spelling> choices);
/// The positions of the choices that a list names; `all` names each.
std::set<size_t> parse_subset(std::string_view text, std::span<const Spelling> choices);

template <class Enum>
Enum parse_enum(std::string_view text) {
  return static_cast<Enum>(parse_choice(text, spellings<Enum>()));
}

/// "auto", and then `choices`.
std::vector<Spelling> with_auto(std::span<const Spelling> choices);

/// Nothing for "auto".
template <class Enum>
std::optional<Enum> parse_enum_or_auto(std::string_view text) {
  const size_t index = parse_choice(text, with_auto(spellings<Enum>()));
  if (index == 0) return std::nullopt;
  return static_cast<Enum>(index - 1);
}

template <class Enum>
std::string name_of(Enum value) {
  return std::string(spellings<Enum>()[static_cast<size_t>(value)].name);
}

template <class Enum>
std::string name_or(const std::optional<Enum>& value, const char* otherwise) {
  return value ? name_of(*value) : otherwise;
}

std::string to_text(const DeviceChoice& device);

/// `--symbol NAME@FILE#BUNDLE`. Any part may be empty.
struct SymbolAndPlace {
  std::string name;
  std::string place;   ///< All that follows the @.
  std::string bundle;  ///< The end of that, from its #.

  /// True for a path that has FILE in it.
  bool allows_file(const std::string& path) const {
    return path.find(place.substr(0, place.size() - bundle.size())) != std::string::npos;
  }
};
SymbolAndPlace split_symbol(const std::string& typed);

}  // namespace pa
