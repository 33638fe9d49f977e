// Each statement is first broken down into claims about single quantities. The firmest claim about
// each is kept. Those that are no field, such as the GQA, are then turned into fields.
#include "repro/intake/pasted_line.hpp"

#include <algorithm>
#include <map>

#include "repro/case/fields.hpp"
#include "repro/intake/claims.hpp"
#include "repro/intake/exact_line.hpp"
#include "repro/intake/tokens.hpp"
#include "support/errors.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr int64_t usual_rope_size = 64;
constexpr int64_t usual_plain_size = 256;  ///< The largest head that is not a latent one.
constexpr size_t longest_echo = 600;

/// Throws UsageError when the quantity cannot have that value.
std::string canonical(const std::string& quantity, const std::string& value) {
  const Field* named = find_field(quantity);
  if (named == nullptr) return std::to_string(parse_integer(value));
  Case scratch;
  named->set(scratch, value);
  const std::string printed = named->get(scratch);
  return printed.empty() ? value : printed;
}

bool is_left_to_library(const Claim& claim) {
  return is_among(claim.values.front(), "auto None") ||
         (claim.quantity == "kv-splits" && claim.values.front() == "0") ||
         (claim.quantity == "soft-cap" && claim.values.front().starts_with('-'));
}

/// The one whose flag settles it, or null.
const Field* field_for(const std::string& quantity) {
  if (quantity == "gqa") return find_field("num-q-heads");
  return find_field(quantity == "sequence-length" ? "ctx" : quantity);
}

bool is_list(const std::string& quantity) { return quantity.ends_with("-lengths"); }

class ClaimResolver {
 public:
  ClaimResolver(Statements statements, const Case& typed, const Case& known)
      : statements_(std::move(statements)), typed_(typed), known_(known) {}

  Reading settle() {
    for (const Statement& statement : statements_.found) {
      for (Claim& claim : claims_in(statement)) {
        claim.source = &statement;
        add(std::move(claim));
      }
    }
    drop_open_choices();
    derive_heads();
    derive_latent_sizes();
    derive_from_sequence_length();
    derive_from_total();
    derive_ragged_batch();
    for (const auto& [words, ambiguity] : statements_.doubts) settle_doubt(words, *ambiguity);
    for (const Field& each : fields()) {
      if (has(each.name) && !claims_.at(each.name).is_spent)
        reading_.flags.push_back({each.name, claims_.at(each.name).values[0]});
    }
    remark_on_words();
    return std::move(reading_);
  }

 private:
  bool has(const std::string& quantity) const { return claims_.contains(quantity); }

  /// From the line, or else as it is known or assumed.
  int64_t number(const std::string& quantity) const {
    return size_in(has(quantity) ? claims_.at(quantity).values[0] : field(quantity).get(known_));
  }

  void derive(const std::string& name, const std::string& value, const std::string& from) {
    claims_[name] = {name, {canonical(name, value)}, Firmness::firm, claims_.at(from).source};
  }

  void add(Claim claim) {
    const Field* named = find_field(claim.quantity);
    try {
      for (std::string& value : claim.values) {
        if (named != nullptr) remark(reading_note(*named, value));
        value = canonical(claim.quantity, value);
      }
    } catch (const UsageError& error) {
      // Other programs have layouts, scales and strides that mean other things.
      const bool is_foreign = named != nullptr && named->group == field("kv-layout").group &&
                              !named->has(trait::fitted);
      if (!is_foreign && !is_left_to_library(claim))
        throw UsageError("in '{}', {}", claim.source->typed, error.what());
      return;
    }
    const auto [entry, is_new] = claims_.try_emplace(claim.quantity, claim);
    Claim& held = entry->second;
    if (is_new || claim.firmness < held.firmness) return;
    if (claim.firmness > held.firmness) {
      held = std::move(claim);
    } else if (claim.values != held.values && is_list(claim.quantity)) {
      throw UsageError("'{}' and '{}' disagree", held.source->typed, claim.source->typed);
    } else if (claim.values != held.values) {
      held.values.insert(held.values.end(), claim.values.begin(), claim.values.end());
    }
  }

  /// Of a choice of values, a flag may settle it, and words in passing settle nothing. Throws
  /// UsageError for any other.
  void drop_open_choices() {
    Texts unsettled;
    std::erase_if(claims_, [&](const auto& entry) {
      const Claim& claim = entry.second;
      const Texts values = distinct(claim.values);
      if (values.size() <= 1 || is_list(claim.quantity)) return false;
      const Field* named = field_for(claim.quantity);
      if (named != nullptr && named->is_given(typed_)) return true;
      const std::string text =
          fmt::format("{} as {} ({})", claim.quantity, prose_list(values),
                      named != nullptr ? "choose with --" + named->name : "keep one");
      if (claim.firmness == Firmness::firm || claim.quantity == "sequence-length") {
        unsettled.push_back(text);
      } else if (claim.firmness != Firmness::implied) {
        remark("the line gives " + text);
      }
      return true;
    });
    if (!unsettled.empty()) throw UsageError("the line gives {}", join(unsettled, ", and "));
  }

  void derive_heads() {
    if (!has("gqa")) return;
    const int64_t gqa = number("gqa");
    const bool knows_kv_heads = has("num-kv-heads") || field("num-kv-heads").is_given(typed_);
    if (gqa > 0 && has("num-q-heads") && !knows_kv_heads && number("num-q-heads") % gqa == 0)
      derive("num-kv-heads", std::to_string(number("num-q-heads") / gqa), "gqa");
    const int64_t heads = gqa * number("num-kv-heads");
    if (gqa < 1 || gqa > 4096 || (has("num-q-heads") && number("num-q-heads") != heads)) {
      throw UsageError("GQA={} does not fit {} query heads on {} KV heads", gqa,
                       number("num-q-heads"), number("num-kv-heads"));
    }
    if (!has("num-q-heads")) derive("num-q-heads", std::to_string(heads), "gqa");
  }

  /// A model's own head sizes are those before its projections are absorbed, so they give way.
  void derive_latent_sizes() {
    if (!has("latent-size")) {
      // People call a prefill with heads of 192 MLA too, and it has a V of its own.
      const bool is_mere_word = has("mla") && claims_.at("mla").firmness != Firmness::firm;
      if (is_mere_word && has("head-size") && number("head-size") <= usual_plain_size)
        claims_.erase("mla");
      return;
    }
    const int64_t rope = has("rope-size") ? number("rope-size") : usual_rope_size;
    derive("mla", "yes", "latent-size");
    derive("v-head-size", std::to_string(number("latent-size")), "latent-size");
    derive("head-size", std::to_string(number("latent-size") + rope), "latent-size");
  }

  /// One for each of `count` sequences.
  Texts lengths(const std::string& list, const std::string& single, size_t count) {
    const bool is_typed = field(single).is_given(typed_);
    if (is_typed || !has(list)) {
      Texts alike(count, is_typed ? field(single).get(typed_) : std::to_string(number(single)));
      if (is_typed) reading_.used_flags.push_back(single);
      if (!is_typed && !has(single))
        remark(fmt::format("assumed {} {} for each sequence", single, alike[0]));
      return alike;
    }
    const Claim& claim = claims_.at(list);
    if (claim.values.size() == count) return claim.values;
    throw UsageError("'{}' has {}, and the other list has {}", claim.source->typed,
                     count_of(std::ssize(claim.values), "length"), count);
  }

  /// Beside a KV length, it is that of the query.
  void derive_from_sequence_length() {
    if (!has("sequence-length")) return;
    const int64_t length = number("sequence-length");
    if (has("kv-lengths")) return;
    if (!has("ctx") || claims_.at("ctx").firmness != Firmness::firm) {
      derive("ctx", std::to_string(length), "sequence-length");
    } else if (!has("qlen") && length <= number("ctx")) {
      derive("qlen", std::to_string(length), "sequence-length");
    } else {
      claims_.erase("sequence-length");
    }
  }

  void derive_from_total() {
    if (!has("total-qo") || has("query-lengths")) return;
    const bool knows_bs = has("bs") || (!has("qlen") && field("bs").is_given(typed_));
    const int64_t total = number("total-qo");
    const int64_t known = number(knows_bs ? "bs" : "qlen");
    const char* other = knows_bs ? "qlen" : "bs";
    if (!knows_bs && !has("qlen") && !field("qlen").is_given(typed_)) {
      claims_.erase("total-qo");
      return;
    }
    if (!has(other) && known > 0 && total % known == 0)
      return derive(other, std::to_string(total / known), "total-qo");
    if (total != number("bs") * number("qlen"))
      throw UsageError("total_qo={} is not bs {} times qlen {}", total, number("bs"),
                       number("qlen"));
  }

  void derive_ragged_batch() {
    const char* list = has("kv-lengths") ? "kv-lengths" : "query-lengths";
    if (!has(list)) return;
    const size_t count = claims_.at(list).values.size();
    if (has("bs") && number("bs") != static_cast<int64_t>(count)) {
      throw UsageError("'{}' does not have the {} of '{}'", claims_.at(list).source->typed,
                       count_of(number("bs"), "sequence"), claims_.at("bs").source->typed);
    }
    const Texts queries = lengths("query-lengths", "qlen", count);
    const Texts contexts = lengths("kv-lengths", "ctx", count);
    Texts pairs;
    for (size_t i = 0; i < count; ++i)
      pairs.push_back(fmt::format("{}:{}", queries[i], contexts[i]));
    derive("seq-lens", join(pairs, ","), list);
    for (const char* single : {"bs", "qlen", "ctx"}) {
      if (has(single)) claims_.at(single).is_spent = true;
    }
  }

  void settle_doubt(const std::string& words, const Ambiguity& ambiguity) {
    const std::string name(ambiguity.field);
    if (!name.empty() && !has(name) && !has("seq-lens") && !field(name).is_given(typed_)) {
      throw UsageError("'{}' means {}; give {}", tokens_of(words)[0].text, ambiguity.meanings,
                       name);
    }
    remark(fmt::format("passed over '{}', which can mean {}", words, ambiguity.meanings));
  }

  void remark_on_words() {
    Texts passed_over = statements_.passed_over;
    for (const Statement& statement : statements_.found) {
      Texts flags;
      const std::vector<Claim> own = claims_in(statement);
      bool is_held = false;
      for (const auto& [quantity, claim] : claims_) {
        if (claim.source == &statement && find_field(quantity) != nullptr)
          flags.push_back(fmt::format("--{} {}", quantity, claim.values[0]));
        is_held = is_held || claim.source == &statement || agrees(own, claim);
      }
      if (!is_held) passed_over.push_back(statement.typed);
      const bool is_reckoned = statement.quantity.starts_with("window") && flags.size() == 1 &&
                               !flags[0].ends_with(" " + statement.values[0]);
      if ((!statement.is_plain || is_reckoned) && !flags.empty())
        remark(fmt::format("took '{}' for {}", statement.typed, join(flags, " ")));
    }
    if (passed_over.empty()) return;
    const std::string all = "'" + join(passed_over, "', '") + "'";
    remark("passed over " + all.substr(0, longest_echo) + (all.size() > longest_echo ? "..." : ""));
  }

  static bool agrees(const std::vector<Claim>& claims, const Claim& held) {
    return std::ranges::any_of(claims, [&](const Claim& own) {
      return own.quantity == held.quantity && own.values == held.values;
    });
  }

  void remark(std::string text) {
    if (!text.empty()) reading_.remarks.push_back(std::move(text));
  }

  Statements statements_;
  const Case& typed_;
  const Case& known_;
  std::map<std::string, Claim> claims_;  ///< By quantity.
  Reading reading_;
};

}  // namespace

Reading read_pasted_line(std::string_view line, const Case& typed, const Case& known) {
  std::optional<Statements> statements = exact_statements_in(line);
  if (!statements) statements = statements_in(line, known.mla);
  return ClaimResolver(std::move(*statements), typed, known).settle();
}

}  // namespace pa
