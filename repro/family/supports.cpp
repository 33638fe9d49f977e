#include "repro/family/supports.hpp"

#include <algorithm>
#include <array>

#include "support/demangle.hpp"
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
    all.push_back({with_groups(rule.that, groups), with_groups(rule.reason, groups),
                   with_groups(rule.when, groups), rule.origin});
  }
}

/// The groups of the variant's pattern, when it matches.
std::optional<std::vector<std::string>> match(const Variant& variant, const Labels& labels,
                                              bool by_listing) {
  if (by_listing && variant.listed) return regex_search(*variant.listed, labels.listing);
  if (by_listing) return std::nullopt;
  if (variant.symbol) {
    const auto groups = regex_search(*variant.symbol, labels.symbol);
    return groups ? groups : regex_search(*variant.symbol, demangled(labels.symbol));
  }
  if (variant.file) return regex_search(*variant.file, labels.file_name);
  return std::nullopt;
}

void narrow(Supports& all, const Supports& own, const std::vector<std::string>& groups) {
  if (own.dtypes) all.dtypes = own.dtypes;
  if (own.kv_dtypes) all.kv_dtypes = own.kv_dtypes;
  if (own.kv_layouts) all.kv_layouts = own.kv_layouts;
  if (own.kv_scales) all.kv_scales = own.kv_scales;
  if (own.causal) all.causal = own.causal;
  if (own.features) all.features = own.features;
  if (own.schedule) all.schedule = own.schedule;
  add_rules(all.requirements, own.requirements, groups);
  add_rules(all.preferences, own.preferences, groups);
}

bool has_requirements(const Variant& variant) { return !variant.supports.requirements.empty(); }
bool lists_types(const Variant& variant) {
  return variant.supports.dtypes || variant.supports.kv_dtypes;
}

template <class Enum>
std::string choice_phrase(const char* flag, const std::vector<Enum>& listed) {
  return fmt::format("--{} {}", flag, prose_list(texts_of(listed, name_of<Enum>), "or"));
}

std::string phrase_of(const Requirement& rule) {
  if (!rule.reason.empty()) return rule.reason;
  return rule.when.empty() ? rule.that : rule.that + " when " + rule.when;
}

bool always_holds(const Requirement& rule, const Scope& known) {
  try {
    return rule.is_met(known);
  } catch (const UsageError&) {
    return false;  // It reads a name that only a case gives.
  }
}

}  // namespace

bool Requirement::is_met(const Scope& scope) const {
  const bool applies = when.empty() || Expression(when, origin).holds(scope);
  return !applies || Expression(that, origin).holds(scope);
}

std::span<const Spelling> spellings_like(Feature /*any*/) {
  static constexpr auto table = std::to_array<Spelling>({{"prefill"},
                                                         {"ragged-qlen"},
                                                         {"q-stride"},
                                                         {"non-causal-seqs"},
                                                         {"window"},
                                                         {"soft-cap"},
                                                         {"alibi"},
                                                         {"sinks"},
                                                         {"kv-splits"},
                                                         {"mla"},
                                                         {"v-head-size"},
                                                         {"softmax-scale"},
                                                         {"lse"},
                                                         {"cp-ranks"},
                                                         {"kv-stride"},
                                                         {"scale-stride"}});
  return table;
}

KernelLimits narrowed(const Supports& family, const std::vector<Variant>& variants,
                      const Labels& labels) {
  const auto reads_listing = [](const Variant& variant) { return variant.listed.has_value(); };
  const bool by_listing = !labels.listing.empty() && std::ranges::any_of(variants, reads_listing);
  KernelLimits limits{family};
  std::vector<Variant> matched;
  for (const Variant& variant : variants) {
    const auto groups = match(variant, labels, by_listing);
    if (!groups) continue;
    narrow(limits.supports, variant.supports, *groups);
    matched.push_back(variant);
  }
  const auto is_known = [&](bool (*tells)(const Variant&)) {
    return std::ranges::any_of(matched, tells) || std::ranges::none_of(variants, tells);
  };
  limits.are_known = is_known(has_requirements);
  limits.are_types_known = is_known(lists_types);
  limits.is_mask_known = is_known([](const Variant& it) { return it.supports.causal.has_value(); });
  return limits;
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
    if (!always_holds(rule, known)) phrases.push_back(phrase_of(rule));
  }
  const auto features = texts_of(*supports.features, name_of<Feature>);
  if (std::ranges::count(*supports.features, Feature::prefill) == 0)
    phrases.emplace_back("--qlen 1");
  if (!features.empty()) phrases.push_back("features: " + join(features, ", "));
  if (supports.schedule == sim::Schedule::paced)
    phrases.emplace_back("waves that keep pace, so sim uses --schedule paced");
  return phrases;
}

}  // namespace pa
