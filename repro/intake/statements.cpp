// Goes through the tokens from left to right. At each it tries the four forms that the tables of
// spellings have: a value and its noun, a name and its value, a keyword, and a value that speaks
// for itself. What fits none is passed over.
#include "repro/intake/statements.hpp"

#include <optional>

#include "repro/intake/line.hpp"
#include "repro/intake/slips.hpp"
#include "repro/intake/tuples.hpp"
#include "repro/intake/values.hpp"
#include "support/errors.hpp"
#include "support/regex.hpp"

namespace pa {
namespace {

/// Chips and dimensions, which only look like "B64".
constexpr std::string_view not_sizes = "b100 b200 b300 d1 d2 d3";
constexpr std::string_view denials = "no not non without";
constexpr std::string_view later_denials = "disabled off";

/// The form of the values can change it: seq_lens=[(1, 213)], GQA 32/8.
std::string quantity_of(const Meaning& meaning, const Values& values) {
  if (meaning.quantity == "kv-lengths" && values.are_pairs) return "pairs";
  if (meaning.quantity == "gqa" && values.is_ratio && values.items[1] != "1") return "heads";
  if (meaning.quantity == "head-size" && values.is_ratio) return "head-sizes";
  return std::string(meaning.quantity);
}

class StatementReader {
 public:
  explicit StatementReader(Line line) : line_(std::move(line)) {}

  Statements read() {
    while (here().kind != Token::Kind::end) {
      if (take_noun() || take_name() || take_ambiguity() || take_keyword() || take_bare_value())
        continue;
      pass_over_one();
    }
    end_passed_run();
    return std::move(result_);
  }

 private:
  const Token& here() const { return line_.token(at_); }

  void take(size_t end, Statement statement) {
    end_passed_run();
    statement.typed = line_.text_of(at_, end);
    if (statement.quantity.empty()) {
      result_.passed_over.push_back(statement.typed);
    } else {
      result_.found.push_back(std::move(statement));
    }
    at_ = end;
  }

  bool is_claimed_by_noun(size_t at) const {
    const auto noun = line_.noun_after(at);
    return noun && !value_of(line_.token(noun->second), noun->first->kind);
  }

  bool take_noun() {
    // "32 Q / 8 KV heads"
    if (here().is_number() && line_.token(at_ + 1).is_one_of("q qo query") &&
        line_.token(at_ + 2).is_one_of("/ , and +")) {
      const auto next = line_.noun_after(at_ + 3);
      if (!next || next->first->quantity != "num-kv-heads") return false;
      take(at_ + 2, {"num-q-heads", {here().text}, "", Firmness::loose});
      return true;
    }
    const auto noun = line_.noun_after(at_);
    if (!noun) return false;
    const NounSpelling& row = *noun->first;
    take(noun->second,
         {std::string(row.quantity), {*count_or_value(here(), row.kind)}, "", Firmness::loose});
    return true;
  }

  bool take_name() {
    for (const Phrase& name : line_.phrases_at(at_)) {
      const std::vector<Meaning> meanings = line_.meanings_of(name);
      for (const Meaning& meaning : meanings) {
        const size_t first = line_.value_after(name);
        // In "Q fp8 KV" and "GQA: 14 query heads", the value is that of the noun after it.
        const bool is_loose = meaning.kind == ValueKind::type
                                  ? first == name.end
                                  : meaning.quantity == "gqa" || line_.token(name.end).key == ":";
        if (is_loose && !line_.is_assigned(name) && is_claimed_by_noun(first)) continue;
        Values values =
            values_at(line_.tokens(), first, meaning.kind, line_.token(name.end - 1).is_flag());
        if (values.items.empty()) continue;
        // In a chain, the next name takes the value too.
        const size_t end = first > name.end + 1 ? name.end + 1 : values.end;
        take(end,
             {quantity_of(meaning, values), values.items, "", meaning.firmness, meaning.is_plain});
        return true;
      }
      if (!meanings.empty() && line_.is_assigned(name))
        refuse_unreadable(line_, at_, name, meanings.front());
    }
    return take_name_with_digits();
  }

  /// "gqa16", "page-16", "B64".
  bool take_name_with_digits() {
    const auto parts = regex_search("^([A-Za-z_][A-Za-z_]+|B|D)-?([0-9]+[kK]?)$", here().text);
    if (!parts || here().is_one_of(not_sizes) || line_.token(at_ + 1).is_one_of(assignment_marks))
      return false;
    const Token name = tokens_of(parts->at(1)).front();
    for (const NameSpelling& row : name_spellings()) {
      if (row.kind != ValueKind::number || !row.has_name(name.key)) continue;
      take(at_ + 1, {std::string(row.quantity),
                     {parts->at(2)},
                     "",
                     Firmness::loose,
                     parts->at(1).size() > 1});
      return true;
    }
    return false;
  }

  bool take_ambiguity() {
    const auto glued = regex_search("^([a-z]+)[0-9]+$", here().key);
    std::vector<Phrase> names = line_.phrases_at(at_);
    for (const Ambiguity& row : ambiguities()) {
      size_t end = glued && is_among(glued->at(1), row.names) ? at_ + 1 : 0;
      for (const Phrase& name : names) {
        if (is_among(name.key, row.names) && line_.token(line_.value_after(name)).is_number())
          end = line_.value_after(name) + 1;
      }
      if (end == 0) continue;
      end_passed_run();
      result_.doubts.emplace_back(line_.text_of(at_, end), &row);
      at_ = end;
      return true;
    }
    return false;
  }

  /// "without MLA", "causal mask disabled".
  bool is_denied_here(const Phrase& phrase) const {
    const Token& next = line_.token(phrase.end);
    return (at_ > 0 && line_.token(at_ - 1).is_one_of(denials)) || next.is_one_of(later_denials) ||
           (next.is_word() && line_.token(phrase.end + 1).is_one_of(later_denials));
  }

  bool take_keyword() {
    for (const Phrase& phrase : line_.phrases_at(at_)) {
      if (line_.token(phrase.end).is_one_of(assignment_marks)) continue;
      const size_t first = at_;
      const bool is_denied = is_denied_here(phrase);
      for (const Keyword& row : keywords()) {
        if (!is_among(phrase.key, row.words)) continue;
        if (is_denied && row.value != "yes") return false;
        at_ = first;
        take(phrase.end, {std::string(row.quantity),
                          {is_denied ? "no" : std::string(row.value)},
                          "",
                          Firmness::loose});
      }
      if (at_ != first) return true;
    }
    return false;
  }

  bool take_bare_value() {
    if (Values list = values_at(line_.tokens(), at_, ValueKind::number, false);
        here().key == "[" && list.are_pairs) {
      take(list.end, {"pairs", std::move(list.items), "", Firmness::loose, false});
      return true;
    }
    for (const auto& [quantity, kind] :
         {std::pair("bare-type", ValueKind::type), {"arch", ValueKind::chip}}) {
      const std::optional<std::string> value = value_of(here(), kind);
      // Some spellings of types, such as "half" and "float", are ordinary words too.
      if (!value || here().key.find_first_of("0123456789") == std::string::npos) continue;
      take(at_ + 1, {quantity, {*value}, "", Firmness::bare, kind == ValueKind::chip});
      return true;
    }
    return false;
  }

  /// With the value of an unknown name, which says nothing of the case even if it is a type.
  void pass_over_one() {
    const Phrase name{here().key, at_ + 1};
    size_t end = name.end;
    if (here().is_word() && line_.is_assigned(name)) {
      const Token& value = line_.token(line_.value_after(name));
      if (value.is_number() || value_of(value, ValueKind::type)) {
        refuse_misspelling(line_, name);
        end = line_.value_after(name) + 1;
      }
    }
    if (here().kind != Token::Kind::mark) {
      if (!passed_) passed_ = {at_, end};
      passed_->second = end;
    }
    at_ = end;
  }

  void end_passed_run() {
    if (passed_) result_.passed_over.push_back(line_.text_of(passed_->first, passed_->second));
    passed_.reset();
  }

  Line line_;
  size_t at_ = 0;
  std::optional<std::pair<size_t, size_t>> passed_;  ///< The tokens since the last statement.
  Statements result_;
};

}  // namespace

Statements statements_in(std::string_view line, bool is_mla) {
  constexpr size_t longest_pasted_line = 4000;
  if (line.size() > longest_pasted_line)
    throw UsageError("a pasted line has at most 4,000 bytes; a whole log goes after --log");
  return StatementReader(Line(with_tuples_unpacked(std::string(line)), is_mla)).read();
}

}  // namespace pa
