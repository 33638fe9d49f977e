#include "repro/family/resolve.hpp"

#include <algorithm>

#include "support/errors.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {

template <>
std::span<const Spelling> spellings<Feature>() {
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

template <class Enum>
void require_listed(Enum value, const std::vector<Enum>& listed, std::string_view flag) {
  if (std::ranges::count(listed, value) > 0) return;
  std::vector<std::string> names;
  names.reserve(listed.size());
  for (const Enum each : listed) names.push_back(name_of(each));
  throw Unsupported("the kernel takes --{} {}, not {}", flag, join(names, " or "), name_of(value));
}

/// `value`, or the first that is listed when it is `auto`.
template <class Enum>
Enum chosen(Enum value, const std::vector<Enum>& listed, std::string_view flag) {
  if (value == Enum::automatic) value = listed.at(0);
  require_listed(value, listed, flag);
  return value;
}

DType concrete(DType type, const Case& c, const std::string& arch) {
  if (type == DType::fp8) return arch == "gfx942" ? DType::fp8_e4m3fnuz : DType::fp8_e4m3;
  return type == DType::automatic ? c.dtype : type;
}

/// The shuffled layouts store 16 bytes of a head, and AITER's also 16 bytes of a page, together.
bool fits(KvLayout layout, const Case& c) {
  const int64_t group = 16 / bytes_in(c.kv_dtype);
  if (layout != KvLayout::aiter && layout != KvLayout::vllm_v0) return true;
  return c.head_size % group == 0 && (layout != KvLayout::aiter || c.block_size % group == 0);
}

KvLayout chosen_layout(const Case& c, const std::vector<KvLayout>& listed) {
  for (const KvLayout layout : listed) {
    if (c.kv_layout == KvLayout::automatic && layout != c.kv_layout && fits(layout, c))
      return layout;
  }
  const KvLayout layout = chosen(c.kv_layout, listed, "kv-layout");
  if (!fits(layout, c)) {
    throw Unsupported("the {} layout needs --head-size{} in multiples of {} for {}",
                      name_of(layout), layout == KvLayout::aiter ? " and --block-size" : "",
                      16 / bytes_in(c.kv_dtype), name_of(c.kv_dtype));
  }
  return layout;
}

bool has_ragged_qlen(const Case& c) {
  if (!c.replay.empty()) return std::ranges::count(c.replay, 0, &Shape::qlen) > 0;
  const auto batch = c.batch(0);
  return std::ranges::any_of(batch, [&](SeqLen s) { return s.q != batch[0].q || s.q == 0; });
}

void require_features(const Case& c, const std::vector<Feature>& listed) {
  const auto need = [&](Feature feature, bool used, std::string_view what) {
    if (used && std::ranges::count(listed, feature) == 0) {
      throw Unsupported("the kernel does not support {}", what);
    }
  };
  need(Feature::prefill, c.largest_shape().qlen > 1, "more than one query token in a sequence");
  need(Feature::ragged_qlen, has_ragged_qlen(c), "query lengths that differ or are 0");
  need(Feature::q_stride, c.q_stride > c.num_q_heads * c.head_size, "--q-stride");
  need(Feature::non_causal_seqs, !c.non_causal_seqs.empty(), "--non-causal-seqs");
  need(Feature::window, c.window > 0, "--window");
  need(Feature::soft_cap, c.soft_cap > 0, "--soft-cap");
  need(Feature::alibi, c.alibi, "--alibi");
  need(Feature::sinks, c.sinks, "--sinks");
  need(Feature::kv_splits, c.kv_splits > 1, "--kv-splits");
}

}  // namespace

Limits limits_of(const Description& description, const std::string& symbol) {
  const auto has_requirements = [](const Variant& each) {
    return !each.supports.requirements.empty();
  };
  Limits limits{description.supports, std::ranges::none_of(description.variants, has_requirements)};
  Supports& all = limits.supports;
  for (const auto& [pattern, own] : description.variants) {
    const auto groups = regex_search(pattern, symbol);
    if (!groups) continue;
    limits.symbol_tells = limits.symbol_tells || !own.requirements.empty();
    if (own.dtypes) all.dtypes = own.dtypes;
    if (own.kv_dtypes) all.kv_dtypes = own.kv_dtypes;
    if (own.kv_layouts) all.kv_layouts = own.kv_layouts;
    if (own.kv_scales) all.kv_scales = own.kv_scales;
    if (own.causal) all.causal = own.causal;
    if (own.features) all.features = own.features;
    for (const Requirement& rule : own.requirements) {
      all.requirements.push_back(
          {with_groups(rule.that, *groups), with_groups(rule.reason, *groups), rule.origin});
    }
  }
  return limits;
}

Case resolve(const Case& c, const Supports& supports, const std::string& arch) {
  Case resolved = c;
  resolved.arch = arch;
  require_listed(c.dtype, *supports.dtypes, "dtype");
  resolved.kv_dtype = concrete(c.kv_dtype, c, arch);
  auto kv_dtypes = *supports.kv_dtypes;
  for (DType& type : kv_dtypes) type = concrete(type, c, arch);
  require_listed(resolved.kv_dtype, kv_dtypes, "kv-dtype");
  resolved.kv_layout = chosen_layout(resolved, *supports.kv_layouts);

  resolved.kv_scale = KvScale::automatic;
  if (bytes_in(resolved.kv_dtype) == 1) {
    if (!supports.kv_scales) {
      throw UsageError("{}: an 8-bit kv-dtype needs kv-scale", supports.origin);
    }
    resolved.kv_scale = chosen(c.kv_scale, *supports.kv_scales, "kv-scale");
  }
  // One query token, the last, sees the same with the mask as without.
  const bool mask_matters = c.largest_shape().qlen > 1;
  const auto masks = supports.causal.value_or(std::vector{Causal::yes});
  resolved.causal = chosen(mask_matters ? c.causal : Causal::automatic, masks, "causal");
  require_features(c, supports.features.value_or(std::vector<Feature>{}));
  return resolved;
}

void check_requirements(const Supports& supports, const Scope& scope) {
  for (const Requirement& rule : supports.requirements) {
    const Expression condition(rule.that, rule.origin);
    if (condition.holds(scope)) continue;
    if (!rule.reason.empty())
      throw Unsupported("the kernel does not support this: {}", rule.reason);
    std::vector<std::string> facts;
    for (const std::string& name : condition.names()) {
      if (const auto value = scope(name))
        facts.push_back(fmt::format("{} is {}", name, to_text(*value)));
    }
    throw Unsupported("the kernel needs {}, and {}", rule.that, join(facts, ", "));
  }
}

}  // namespace pa
