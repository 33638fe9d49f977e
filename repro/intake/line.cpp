#include "repro/intake/line.hpp"

#include <algorithm>

#include "repro/intake/values.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr size_t most_words_in_a_name = 5;
constexpr std::string_view prose_links = ": of is";
/// A number after one of these is a bound, or belongs to that word.
constexpr std::string_view bound_words = "< > <= >= != \u2264 \u2265 than to per tp";
/// A count for each of these is the case's own.
constexpr std::string_view wholes = "rank gpu device tp sequence seq request step";

std::string script_in(const std::string& line, bool is_mla) {
  if (const auto script = regex_search("[A-Za-z0-9_]+\\.(py|sh)|tile_example_[a-z_]+", line))
    return script->at(0);
  return is_mla || regex_matches("(^|[^a-z])mla([^a-z]|$)", lower(line)) ? "test_mla" : "test_pa";
}

}  // namespace

bool may_come_from_prose(const Field& named) {
  return is_among(named.group.substr(0, named.group.find(' ')), "Shape Types Attention Pages");
}

Line::Line(std::string text, bool is_mla)
    : text_(std::move(text)), tokens_(tokens_of(text_)), script_(script_in(text_, is_mla)) {}

const Token& Line::token(size_t at) const { return tokens_[std::min(at, tokens_.size() - 1)]; }

std::string Line::text_of(size_t first, size_t end) const {
  std::string text = text_.substr(token(first).begin, token(end - 1).end - token(first).begin);
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return join(split(text, " \\"), " ");
}

std::vector<Phrase> Line::phrases_at(size_t at) const {
  std::vector<Phrase> phrases;
  for (std::string key; token(at).is_word() && phrases.size() < most_words_in_a_name;) {
    key += token(at).key;
    ++at;
    phrases.insert(phrases.begin(), {key, at});
    if (token(at - 1).is_flag()) break;
    if (token(at).key == "/") ++at;
    if (token(at).is_flag()) break;
  }
  return phrases;
}

bool Line::is_assigned(const Phrase& name) const {
  return token(name.end).is_one_of(assignment_marks) || token(name.end - 1).is_flag();
}

size_t Line::value_after(const Phrase& name) const {
  const Token& next = token(name.end);
  size_t at = name.end + (next.is_one_of(assignment_marks) || next.is_one_of(prose_links) ? 1 : 0);
  // "Hq = Hkv = 2" is a chain, and in "window= bs=4" the first has no value.
  const bool is_even = next.begin - token(name.end - 1).end == token(at).begin - next.end;
  while (next.key == "=" && is_even && token(at).is_word() && token(at + 1).key == "=") at += 2;
  return at;
}

std::vector<Meaning> Line::meanings_of(const Phrase& name) const {
  const Token& last = token(name.end - 1);
  // In a list such as "4 KV heads, page 32", a whole word needs no link.
  const bool is_listed = name.key.size() > 3 && name.end > 1 && token(name.end - 2).key == ",";
  const bool is_linked = is_assigned(name) || token(name.end).key == ":" || is_listed;
  std::vector<Meaning> meanings;
  for (const ShortFlag& row : short_flags()) {
    if (row.flag == last.text && script_.starts_with(row.script))
      meanings.push_back({row.quantity, row.kind, Firmness::firm, row.flag != "-n"});
  }
  for (const NameSpelling& row : name_spellings()) {
    if (is_among(name.key, row.names) || (is_linked && is_among(name.key, row.terse_names)))
      meanings.push_back({row.quantity, row.kind, row.firmness, row.firmness == Firmness::firm});
  }
  if (!meanings.empty()) return meanings;
  const Field* named = is_assigned(name) && name.key == last.key ? find_field(last.text) : nullptr;
  if (named != nullptr && may_come_from_prose(*named)) return {{named->name, ValueKind::word}};
  for (const NameSpelling& row : name_spellings()) {
    if (row.kind == ValueKind::number && is_spelling_of(name.key, row.names))
      meanings.push_back({row.quantity, row.kind, Firmness::loose, false});
  }
  return meanings;
}

/// True for "heads=8" and "heads 8", which have their own value, and "query tokens per wave".
bool Line::goes_on(const Phrase& noun, ValueKind kind) const {
  const Token& next = token(noun.end);
  const Token& second = token(noun.end + 1);
  if (is_assigned(noun) || (next.key == ":" && second.is_number())) return true;
  if (next.key == "per") return !second.is_one_of(wholes);
  return kind == ValueKind::number && next.is_number() && !second.is_word();
}

std::optional<std::pair<const NounSpelling*, size_t>> Line::noun_after(size_t at) const {
  if (at > 0 && token(at - 1).is_one_of(bound_words) && token(at).is_number()) return std::nullopt;
  for (const Phrase& noun : phrases_at(at + 1)) {
    for (const NounSpelling& row : noun_spellings()) {
      if (!is_spelling_of(noun.key, row.nouns) || !count_or_value(token(at), row.kind)) continue;
      if (goes_on(noun, row.kind)) return std::nullopt;
      return std::pair(&row, noun.end);
    }
    if (!meanings_of(noun).empty()) break;
  }
  return std::nullopt;
}

}  // namespace pa
