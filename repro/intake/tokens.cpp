#include "repro/intake/tokens.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "support/errors.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr std::string_view comparison_marks = "=<>!";
constexpr std::string_view dropped_marks = "\"'`\\";
/// What code puts before a name or a type, with a dot.
constexpr std::string_view owners = "self args config cfg params torch dtypes tl np jnp";

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

size_t digits_at(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

/// The comma in 65,536 is within a number, and the one in 64,128 is between two.
bool is_thousands_comma(std::string_view before, std::string_view after) {
  const std::string_view lead = before.substr(0, before.find(','));
  if (digits_at(lead) != lead.size() || lead.size() > 3 || digits_at(after) != 3) return false;
  if (after.starts_with('0')) return true;
  const bool is_far_too_large =
      lead.size() == 3 && after.substr(3).starts_with(',') && digits_at(after.substr(4)) > 0;
  return !is_far_too_large && !std::has_single_bit(*whole_text_as<unsigned>(after.substr(0, 3)));
}

/// Of the word or number that `text` starts with. Commas separate the items within brackets.
size_t word_length(std::string_view text, bool is_in_brackets) {
  size_t length = 0;
  size_t solid = 0;  // Without the punctuation that ends a sentence.
  while (length < text.size()) {
    const char letter = text[length];
    const std::string_view rest = text.substr(length + 1);
    const bool is_in_number = length > 0 && is_digit(text[0]);
    if (is_in_number && letter == '*' && rest.starts_with('*') && digits_at(rest.substr(1)) > 0) {
      ++length;
    } else if (is_word_letter(letter)) {
      solid = length + 1;
    } else if (letter == ',') {
      if (!is_in_number || is_in_brackets || !is_thousands_comma(text.substr(0, length), rest))
        break;
    } else if (letter != '-' && letter != '.' &&
               !(is_in_number && (letter == '^' || letter == '+'))) {
      break;
    }
    ++length;
  }
  return solid;
}

bool reads_as_number(const std::string& text) {
  if (whole_text_as<double>(text)) return std::ranges::any_of(text, is_digit);
  try {
    parse_integer(text);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

Token word_token(std::string text) {
  if (reads_as_number(text)) return {Token::Kind::number, replaced(text, ",", ""), text};
  if (const size_t dot = text.find('.'); is_among(text.substr(0, dot), owners))
    text.erase(0, dot + 1);
  std::string key = lower(text);
  std::erase_if(key, [](char letter) { return letter == '_' || !is_word_letter(letter); });
  return {Token::Kind::word, std::move(text), std::move(key)};
}

/// Of the mark that `text` starts with. A character beyond ASCII is one mark.
size_t mark_length(std::string_view text) {
  if (comparison_marks.find(text[0]) != std::string_view::npos)
    return std::min(text.find_first_not_of(comparison_marks), text.size());
  size_t length = 1;
  while (length < text.size() && (text[length] & 0xc0) == 0x80) ++length;
  return length;
}

/// Of the space, quote or markup that `text` starts with, or 0.
size_t filler_length(std::string_view text) {
  for (const std::string_view filler : {"**", "\u00a0", "\u2018", "\u2019", "\u201c", "\u201d"}) {
    if (text.starts_with(filler)) return filler.size();
  }
  const bool is_blank = static_cast<unsigned char>(text[0]) <= ' ';
  return is_blank || dropped_marks.find(text[0]) != std::string_view::npos ? 1 : 0;
}

}  // namespace

bool is_among(std::string_view word, std::string_view words) {
  for (size_t at = words.find(word); !word.empty() && at != std::string_view::npos;
       at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

bool Token::is_one_of(std::string_view keys) const { return is_among(key, keys); }

std::vector<Token> tokens_of(std::string_view line) {
  std::vector<Token> tokens;
  bool is_in_list = false;
  for (size_t at = 0; at < line.size();) {
    const std::string_view rest = line.substr(at);
    if (const size_t filler = filler_length(rest); filler > 0) {
      at += filler;
      continue;
    }
    const size_t word = rest[0] == '.' ? 0 : word_length(rest, is_in_list);
    const std::string text(rest.substr(0, word > 0 ? word : mark_length(rest)));
    Token token = word > 0 ? word_token(text) : Token{Token::Kind::mark, text, text};
    token.begin = at;
    at += text.size();
    token.end = at;
    is_in_list = token.is_one_of("( [") || (is_in_list && (token.is_number() || token.key == ","));
    tokens.push_back(std::move(token));
  }
  tokens.push_back({.begin = line.size(), .end = line.size()});
  return tokens;
}

}  // namespace pa
