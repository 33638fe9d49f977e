#include "repro/intake/values.hpp"

#include <algorithm>
#include <array>

#include "repro/case/spelling.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr std::array number_words{"one", "two", "three", "four", "five", "six", "seven", "eight"};
constexpr std::string_view operators = "* x % << \u00d7";
constexpr std::string_view separators = ", / : and or to vs \u2013 ~";

class ValueReader {
 public:
  ValueReader(std::span<const Token> tokens, size_t at, ValueKind kind)
      : tokens_(tokens), kind_(kind), values_{.end = at} {}

  Values read(bool follows_flag) {
    if (next().is_one_of("( [ {")) {
      read_brackets();
    } else {
      read_row(follows_flag);
    }
    // A sign before a phrase is punctuation: "bs=4 - 3 runs of 5 fail".
    const bool is_sum = next().is_one_of("+ -") && (!next(2).is_word() || next(3).key == "=");
    if ((next().is_one_of(operators) || is_sum) && next(1).is_number()) return {};
    return values_;
  }

 private:
  const Token& next(size_t ahead = 0) const {
    return tokens_[std::min(values_.end + ahead, tokens_.size() - 1)];
  }

  bool take_value() {
    const std::optional<std::string> value = value_of(next(), kind_);
    if (!value) return false;
    values_.items.push_back(*value);
    ++values_.end;
    take_factor();
    return true;
  }

  /// 32 * 1024
  void take_factor() {
    const auto left = whole_text_as<int32_t>(values_.items.back());
    const auto right = whole_text_as<int32_t>(next(1).text);
    if (next().key != "*" || !left || !right) return;
    values_.items.back() = std::to_string(int64_t{*left} * *right);
    values_.end += 2;
  }

  void read_brackets() {
    int depth = 0;
    do {
      if (take_value()) continue;
      if (next().is_one_of("( [ {")) {
        ++depth;
        values_.are_pairs = depth == 2 && next(2).key == "," && next(4).is_one_of(") ]");
      } else if (next().is_one_of(") ] }")) {
        --depth;
      } else if (next().key != ",") {
        values_ = {};
        return;
      }
      ++values_.end;
    } while (depth > 0);
  }

  /// In "head size 128, 32 heads" and "bf16/fp8 KV", what follows the separator starts a phrase.
  bool is_item_after_separator() const {
    if (!next().is_one_of(separators) || !value_of(next(1), kind_)) return false;
    if (kind_ != ValueKind::number) return next().is_one_of("/ or") && !next(2).is_word();
    const bool is_tight = next().end == next(1).begin || next().is_one_of("or to vs");
    const bool starts_phrase = next(2).is_word() && !next(2).is_flag() &&
                               !next(2).is_one_of(separators) && !next(3).is_one_of("= ==");
    return is_tight || !starts_phrase;
  }

  void read_row(bool follows_flag) {
    const std::string first = next().key;
    if (!take_value() || kind_ == ValueKind::truth) return;
    // No script takes commas within a number.
    if (follows_flag && first.find(',') != std::string::npos) values_.items = split(first, ",");
    for (;;) {
      if (is_item_after_separator()) {
        values_.are_pairs = values_.are_pairs || next().key == ":";
        values_.is_ratio = values_.items.size() == 1 && next().is_one_of("/ :");
        ++values_.end;
      } else if (!follows_flag || kind_ == ValueKind::word) {
        return;
      }
      if (!take_value()) return;
    }
  }

  std::span<const Token> tokens_;
  ValueKind kind_;
  Values values_;
};

}  // namespace

std::optional<std::string> value_of(const Token& token, ValueKind kind) {
  if (token.kind == Token::Kind::mark || token.kind == Token::Kind::end || token.is_flag())
    return std::nullopt;
  try {
    switch (kind) {
      case ValueKind::number:
        return token.is_number() ? std::optional(token.text) : std::nullopt;
      case ValueKind::type:
        return name_of(parse_enum<DType>(token.text));
      case ValueKind::truth:
        return parse_yes_no(token.text) ? "yes" : "no";
      case ValueKind::chip:
        return token.key == "auto" ? std::nullopt : std::optional(parse_arch(token.text));
      case ValueKind::word:
        break;
    }
    return token.text;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

std::optional<std::string> count_or_value(const Token& token, ValueKind kind) {
  const auto* word = std::ranges::find(number_words, token.key);
  if (kind != ValueKind::number || word == number_words.end()) return value_of(token, kind);
  return std::to_string(word - number_words.begin() + 1);
}

Values values_at(std::span<const Token> tokens, size_t at, ValueKind kind, bool follows_flag) {
  return ValueReader(tokens, at, kind).read(follows_flag);
}

}  // namespace pa
