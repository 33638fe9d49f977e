// Goes through the tokens from left to right. At each it tries the four forms that the tables of
// spellings have: a value and its noun, a name and its value, a keyword, and a value that speaks
// for itself. What fits none is passed over.
#include "repro/intake/statements.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "repro/case/fields.hpp"
#include "repro/intake/tokens.hpp"
#include "repro/intake/tuples.hpp"
#include "repro/intake/values.hpp"
#include "support/errors.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr size_t most_words_in_a_name = 5;
/// Shorter names are one letter away from too many others.
constexpr size_t shortest_misspelling = 4;
constexpr std::string_view assignment_marks = "= ==";
constexpr std::string_view prose_links = ": of is";
/// A number after one of these is a bound, or belongs to that word.
constexpr std::string_view bound_words = "< > <= >= != \u2264 \u2265 than to per tp";

/// People give these to other things too.
constexpr std::string_view vague_names = "b c d h n q s kv query kvcache precision seq";
constexpr std::string_view not_sizes = "b100 b200 b300 d1 d2 d3";
constexpr std::string_view denials = "no not non without";
constexpr std::string_view later_denials = "disabled off";
/// A count for each of these is the case's own.
constexpr std::string_view wholes = "rank gpu device tp sequence seq request step";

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

/// The form of the values can change it: seq_lens=[(1, 213)], GQA 32/8.
std::string quantity_of(const Meaning& meaning, const Values& values) {
  if (meaning.quantity == "kv-lengths" && values.are_pairs) return "pairs";
  if (meaning.quantity == "gqa" && values.is_ratio && values.items[1] != "1") return "heads";
  if (meaning.quantity == "head-size" && values.is_ratio) return "head-sizes";
  return std::string(meaning.quantity);
}

std::string script_in(const std::string& line, bool is_mla) {
  if (const auto script = regex_search("[A-Za-z0-9_]+\\.(py|sh)|tile_example_[a-z_]+", line))
    return script->at(0);
  return is_mla || regex_matches("(^|[^a-z])mla([^a-z]|$)", lower(line)) ? "test_mla" : "test_pa";
}

/// Any other could name a file to write or to load, or loosen the check.
bool may_come_from_prose(const Field& named) {
  return is_among(named.group.substr(0, named.group.find(' ')), "Shape Types Attention Pages");
}

class Reader {
 public:
  Reader(const std::string& line, bool is_mla)
      : line_(with_tuples_unpacked(line)),
        tokens_(tokens_of(line_)),
        script_(script_in(line_, is_mla)) {}

  Statements read() {
    while (tokens_[at_].kind != Token::Kind::end) {
      if (take_noun() || take_name() || take_ambiguity() || take_keyword() || take_bare_value())
        continue;
      pass_over_one();
    }
    end_passed_run();
    return std::move(result_);
  }

 private:
  const Token& token(size_t at) const { return tokens_[std::min(at, tokens_.size() - 1)]; }

  std::string text_of(size_t first, size_t end) const {
    std::string text = line_.substr(token(first).begin, token(end - 1).end - token(first).begin);
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
    return join(split(text, " \\"), " ");
  }

  /// The longest first. A slash between two words is read through, as in "q/kv".
  std::vector<Phrase> phrases_at(size_t at) const {
    std::vector<Phrase> phrases;
    for (std::string key; token(at).is_word() && phrases.size() < most_words_in_a_name;) {
      key += token(at).key;
      phrases.insert(phrases.begin(), {key, ++at});
      if (token(at - 1).is_flag()) break;
      if (token(at).key == "/") ++at;
      if (token(at).is_flag()) break;
    }
    return phrases;
  }

  bool is_assigned(const Phrase& name) const {
    return token(name.end).is_one_of(assignment_marks) || token(name.end - 1).is_flag();
  }

  size_t value_after(const Phrase& name) const {
    const Token& next = token(name.end);
    return name.end + (next.is_one_of(assignment_marks) || next.is_one_of(prose_links) ? 1 : 0);
  }

  std::vector<Meaning> meanings_of(const Phrase& name) const {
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
    const Field* named =
        is_assigned(name) && name.key == last.key ? find_field(last.text) : nullptr;
    if (named != nullptr && may_come_from_prose(*named)) return {{named->name, ValueKind::word}};
    for (const NameSpelling& row : name_spellings()) {
      if (row.kind == ValueKind::number && is_spelling_of(name.key, row.names))
        meanings.push_back({row.quantity, row.kind, Firmness::loose, false});
    }
    return meanings;
  }

  void take(size_t end, Statement statement) {
    end_passed_run();
    statement.typed = text_of(at_, end);
    if (statement.quantity.empty()) {
      result_.passed_over.push_back(statement.typed);
    } else {
      result_.found.push_back(std::move(statement));
    }
    at_ = end;
  }

  /// True for "heads=8" and "heads 8", which have their own value, and "query tokens per wave".
  bool goes_on(const Phrase& noun, ValueKind kind) const {
    const Token& next = token(noun.end);
    const Token& second = token(noun.end + 1);
    if (is_assigned(noun) || (next.key == ":" && second.is_number())) return true;
    if (next.key == "per") return !second.is_one_of(wholes);
    return kind == ValueKind::number && next.is_number() && !second.is_word();
  }

  /// The noun that the value at `at` has after it.
  std::optional<std::pair<const NounSpelling*, size_t>> noun_after(size_t at) const {
    if (at > 0 && token(at - 1).is_one_of(bound_words) && token(at).is_number())
      return std::nullopt;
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

  bool is_claimed_by_noun(size_t at) const {
    const auto noun = noun_after(at);
    return noun && !value_of(token(noun->second), noun->first->kind);
  }

  bool take_noun() {
    // "32 Q / 8 KV heads"
    if (token(at_).is_number() && token(at_ + 1).is_one_of("q qo query") &&
        token(at_ + 2).is_one_of("/ , and +")) {
      const auto next = noun_after(at_ + 3);
      if (!next || next->first->quantity != "num-kv-heads") return false;
      take(at_ + 2, {"num-q-heads", {token(at_).text}, "", Firmness::loose});
      return true;
    }
    const auto noun = noun_after(at_);
    if (!noun) return false;
    const NounSpelling& row = *noun->first;
    take(noun->second,
         {std::string(row.quantity), {*count_or_value(token(at_), row.kind)}, "", Firmness::loose});
    return true;
  }

  bool take_name() {
    for (const Phrase& name : phrases_at(at_)) {
      const std::vector<Meaning> meanings = meanings_of(name);
      for (const Meaning& meaning : meanings) {
        const size_t first = value_after(name);
        // In "Q fp8 KV" and "GQA: 14 query heads", the value is that of the noun after it.
        const bool is_loose = meaning.kind == ValueKind::type
                                  ? first == name.end
                                  : meaning.quantity == "gqa" || token(name.end).key == ":";
        if (is_loose && !is_assigned(name) && is_claimed_by_noun(first)) continue;
        Values values = values_at(tokens_, first, meaning.kind, token(name.end - 1).is_flag());
        if (values.items.empty()) continue;
        take(values.end,
             {quantity_of(meaning, values), values.items, "", meaning.firmness, meaning.is_plain});
        return true;
      }
      if (!meanings.empty() && is_assigned(name)) refuse_unreadable(name, meanings.front());
    }
    return take_name_with_digits();
  }

  /// "gqa16", "page-16", "B64".
  bool take_name_with_digits() {
    const auto parts = regex_search("^([A-Za-z_][A-Za-z_]+|B|D)-?([0-9]+[kK]?)$", token(at_).text);
    if (!parts || token(at_).is_one_of(not_sizes) || token(at_ + 1).is_one_of(assignment_marks))
      return false;
    const Token name = tokens_of(parts->at(1)).front();
    for (const NameSpelling& row : name_spellings()) {
      if (row.kind != ValueKind::number ||
          !(name.is_one_of(row.names) || name.is_one_of(row.terse_names)))
        continue;
      take(at_ + 1, {std::string(row.quantity),
                     {parts->at(2)},
                     "",
                     Firmness::loose,
                     parts->at(1).size() > 1});
      return true;
    }
    return false;
  }

  /// To go on would be to run another case than the one that was meant.
  void refuse_unreadable(const Phrase& name, const Meaning& meaning) const {
    const size_t at = value_after(name);
    const Token& value = token(at);
    if (meaning.quantity.empty() || is_among(name.key, vague_names)) return;
    const bool wants_number = meaning.kind == ValueKind::number;
    if (wants_number && (value.is_number() || (value.key == "[" && token(at + 1).is_number())))
      throw UsageError("'{}' is given as a formula; write its value", text_of(at_, name.end));
    if (!(wants_number || meaning.kind == ValueKind::type) || !value.is_word() ||
        stands_for_value(at))
      return;
    throw UsageError("in '{}', '{}' is not a {}", text_of(at_, at + 1), value.text,
                     wants_number ? "number" : "type such as bf16 or fp8");
  }

  /// True for a variable in code, and for a word that leaves the choice open.
  bool stands_for_value(size_t at) const {
    const Token& word = token(at);
    if (word.is_flag() || word.is_one_of("none auto null") || token(at + 1).key == "(") return true;
    const bool is_compound = word.text.find_first_of("_.") != std::string::npos;
    return std::isalpha(static_cast<unsigned char>(word.text[0])) != 0 &&
           (is_compound || word.key.size() == 1 || !meanings_of({word.key, at + 1}).empty());
  }

  bool take_ambiguity() {
    const auto glued = regex_search("^([a-z]+)[0-9]+$", token(at_).key);
    std::vector<Phrase> names = phrases_at(at_);
    for (const Ambiguity& row : ambiguities()) {
      size_t end = glued && is_among(glued->at(1), row.names) ? at_ + 1 : 0;
      for (const Phrase& name : names) {
        if (is_among(name.key, row.names) && token(value_after(name)).is_number())
          end = value_after(name) + 1;
      }
      if (end == 0) continue;
      end_passed_run();
      result_.doubts.emplace_back(text_of(at_, end), &row);
      at_ = end;
      return true;
    }
    return false;
  }

  bool take_keyword() {
    for (const Phrase& phrase : phrases_at(at_)) {
      if (token(phrase.end).is_one_of(assignment_marks)) continue;
      const size_t first = at_;
      const bool is_denied =
          (at_ > 0 && token(at_ - 1).is_one_of(denials)) ||
          token(phrase.end).is_one_of(later_denials) ||
          (token(phrase.end).is_word() && token(phrase.end + 1).is_one_of(later_denials));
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
    if (Values list = values_at(tokens_, at_, ValueKind::number, false);
        token(at_).key == "[" && list.are_pairs) {
      take(list.end, {"pairs", std::move(list.items), "", Firmness::loose, false});
      return true;
    }
    for (const auto& [quantity, kind] :
         {std::pair("bare-type", ValueKind::type), {"arch", ValueKind::chip}}) {
      const std::optional<std::string> value = value_of(token(at_), kind);
      // Some spellings of types, such as "half" and "float", are ordinary words too.
      if (!value || token(at_).key.find_first_of("0123456789") == std::string::npos) continue;
      take(at_ + 1, {quantity, {*value}, "", Firmness::bare, kind == ValueKind::chip});
      return true;
    }
    return false;
  }

  /// With the value of an unknown name, which says nothing of the case even if it is a type.
  void pass_over_one() {
    const Phrase name{token(at_).key, at_ + 1};
    size_t end = name.end;
    if (token(at_).is_word() && is_assigned(name)) {
      const Token& value = token(value_after(name));
      if (value.is_number() || value_of(value, ValueKind::type)) {
        refuse_misspelling(name);
        end = value_after(name) + 1;
      }
    }
    if (token(at_).kind != Token::Kind::mark) {
      if (!passed_) passed_ = {at_, end};
      passed_->second = end;
    }
    at_ = end;
  }

  void refuse_misspelling(const Phrase& name) const {
    // BLOCK_SIZE_M is a name of its own.
    const bool has_tag = regex_matches("_[A-Za-z]$", token(at_).text);
    if (name.key.size() < shortest_misspelling || has_tag || !meanings_of(name).empty()) return;
    for (const Field& each : fields()) {
      std::vector<std::string> names = each.aliases;
      names.push_back(each.name);
      for (const std::string& known : names) {
        // With another first letter it is another thing: patch_size, o_stride.
        if (may_come_from_prose(each) && known[0] == name.key[0] &&
            is_slip_for(name.key, replaced(known, "-", "")))
          throw UsageError("unknown field '{}'; did you mean '{}'?", token(at_).text, known);
      }
    }
  }

  void end_passed_run() {
    if (passed_) result_.passed_over.push_back(text_of(passed_->first, passed_->second));
    passed_.reset();
  }

  std::string line_;
  std::vector<Token> tokens_;
  std::string script_;
  size_t at_ = 0;
  std::optional<std::pair<size_t, size_t>> passed_;  ///< The tokens since the last statement.
  Statements result_;
};

}  // namespace

Statements statements_in(std::string_view line, bool is_mla) {
  constexpr size_t longest_line = 4000;
  if (line.size() > longest_line)
    throw UsageError("a pasted line has at most 4,000 bytes; a whole log goes after --log");
  return Reader(std::string(line), is_mla).read();
}

}  // namespace pa
