#include "repro/intake/tuples.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "repro/intake/spellings.hpp"
#include "repro/intake/tokens.hpp"

namespace pa {
namespace {

constexpr std::string_view item_marks = ", /";

bool names_a_number(const Token* name) {
  return std::ranges::any_of(name_spellings(), [&](const NameSpelling& row) {
    return row.kind == ValueKind::number && row.has_name(name->key);
  });
}

/// Those of one kind that marks separate, from token `at` on in the direction of `step`.
std::vector<const Token*> items_from(const std::vector<Token>& tokens, int64_t at, int64_t step,
                                     Token::Kind kind) {
  const auto is_within = [&](int64_t index) { return index >= 0 && index < std::ssize(tokens); };
  if (is_within(at) && tokens[at].is_one_of("( ) [ ]")) at += step;
  std::vector<const Token*> items;
  for (; is_within(at) && tokens[at].kind == kind; at += 2 * step) {
    items.push_back(&tokens[at]);
    if (!is_within(at + step) || !tokens[at + step].is_one_of(item_marks)) break;
  }
  return items;
}

}  // namespace

std::string with_tuples_unpacked(const std::string& line) {
  const std::vector<Token> tokens = tokens_of(line);
  std::string unpacked;
  size_t copied = 0;
  for (int64_t at = 0; at < std::ssize(tokens); ++at) {
    if (tokens[at].key != "=") continue;
    std::vector<const Token*> names = items_from(tokens, at - 1, -1, Token::Kind::word);
    const std::vector<const Token*> values = items_from(tokens, at + 1, 1, Token::Kind::number);
    if (names.size() < values.size()) continue;
    names.resize(values.size());
    // In "it crashes, num_heads=(16, 1)", the values are one name's.
    if (std::ranges::count_if(names, names_a_number) < 2) continue;
    std::ranges::reverse(names);
    unpacked += line.substr(copied, names.front()->begin - copied);
    for (size_t i = 0; i < names.size(); ++i)
      unpacked += fmt::format("{}={} ", names[i]->text, values[i]->text);
    copied = values.back()->end;
  }
  return unpacked + line.substr(copied);
}

}  // namespace pa
