#include "repro/family/supports.hpp"

#include <algorithm>
#include <array>

#include "support/errors.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

std::string with_groups(std::string text, const std::vector<std::string>& groups) {
  for (size_t at = text.find('$'); at < text.size() - 1 && at != std::string::npos;
       at = text.find('$', at)) {
    const size_t group = static_cast<size_t>(text[at + 1] - '0');
    if (group >= groups.size()) break;
    text.replace(at, 2, groups[group]);
    at += groups[group].size();
  }
  return text;
}

void add_rules(std::vector<Requirement>& all, const std::vector<Requirement>& rules,
               const std::vector<std::string>& groups) {
  for (const Requirement& rule : rules) {
    all.push_back({with_groups(rule.that, groups), with_groups(rule.reason, groups), rule.origin});
  }
}

template <class Enum>
std::string choice_phrase(const char* flag, const std::vector<Enum>& listed) {
  return fmt::format("--{} {}", flag, prose_list(texts_of(listed, name_of<Enum>), "or"));
}

bool always_holds(const Requirement& rule, const Scope& known) {
  try {
    return Expression(rule.that, rule.origin).holds(known);
  } catch (const UsageError&) {
    return false;  // It reads a name that only a case gives.
  }
}

}  // namespace

std::span<const Spelling> spellings_like(Feature /*any*/) {
  static constexpr auto table = std::to_array<Spelling>({{"prefill"},
                                                         {"ragged-qlen"},
                                                         {"q-stride"},
                                                         {"non-causal-seqs"},
                                                         {"window"},
                                                         {"soft-cap"},
                                                         {"alibi"},
                                                         {"sinks"},
                                                         {"kv-splits"}});
  return table;
}

Supports narrowed(Supports family, const std::vector<Variant>& variants, const std::string& symbol,
                  const std::string& file_name) {
  for (const Variant& variant : variants) {
    const auto groups = regex_search(variant.pattern, variant.is_by_file ? file_name : symbol);
    if (!groups) continue;
    const Supports& own = variant.supports;
    if (own.dtypes) family.dtypes = own.dtypes;
    if (own.kv_dtypes) family.kv_dtypes = own.kv_dtypes;
    if (own.kv_layouts) family.kv_layouts = own.kv_layouts;
    if (own.kv_scales) family.kv_scales = own.kv_scales;
    if (own.causal) family.causal = own.causal;
    if (own.features) family.features = own.features;
    add_rules(family.requirements, own.requirements, *groups);
    add_rules(family.preferences, own.preferences, *groups);
  }
  return family;
}

bool symbol_gives_limits(const std::vector<Variant>& variants, const std::string& symbol) {
  bool has_limits_by_symbol = false;
  for (const Variant& variant : variants) {
    if (variant.is_by_file || variant.supports.requirements.empty()) continue;
    if (regex_search(variant.pattern, symbol)) return true;
    has_limits_by_symbol = true;
  }
  return !has_limits_by_symbol;
}

std::vector<std::string> phrases_of(const Supports& supports, const Scope& known) {
  std::vector<std::string> kv_dtypes;
  for (const DType type : *supports.kv_dtypes) {
    const bool has_one_meaning = type == DType::automatic && supports.dtypes->size() == 1;
    kv_dtypes.push_back(name_of(has_one_meaning ? supports.dtypes->front() : type));
  }
  std::vector<std::string> phrases{choice_phrase("dtype", *supports.dtypes),
                                   "--kv-dtype " + prose_list(kv_dtypes, "or"),
                                   choice_phrase("kv-layout", *supports.kv_layouts)};
  if (supports.kv_scales && std::ranges::any_of(*supports.kv_dtypes, is_8_bit))
    phrases.push_back(choice_phrase("kv-scale", *supports.kv_scales));
  phrases.push_back(choice_phrase("causal", *supports.causal));
  for (const Requirement& rule : supports.requirements) {
    if (!always_holds(rule, known))
      phrases.push_back(rule.reason.empty() ? rule.that : rule.reason);
  }
  const auto features = texts_of(*supports.features, name_of<Feature>);
  if (std::ranges::count(*supports.features, Feature::prefill) == 0)
    phrases.emplace_back("--qlen 1");
  if (!features.empty()) phrases.push_back("features: " + join(features, ", "));
  return phrases;
}

}  // namespace pa
