#include "repro/family/scope.hpp"

#include <numbers>

#include "repro/case/spelling.hpp"

namespace pa {
namespace {

using Facts = std::map<std::string, Value, std::less<>>;

Value flag(bool value) { return int64_t{value ? 1 : 0}; }

/// The default for the chip: RDNA, from gfx10 on, runs 32 lanes as NVIDIA does.
int64_t warp_size_of(const std::string& arch) {
  if (arch == "host") return 1;
  return arch.starts_with("gfx9") ? 64 : 32;
}

Facts facts_of(const Call& call, const DeviceInfo& device) {
  const Case& c = call.c;
  const auto [fewest, most] = std::ranges::minmax_element(call.sequences, {}, &Sequence::qlen);
  const auto [shortest, longest] = std::ranges::minmax_element(call.sequences, {}, &Sequence::ctx);
  return {{"bs", std::ssize(call.sequences)},
          {"ctx", longest->ctx},
          {"min_ctx", shortest->ctx},
          {"qlen", most->qlen},
          {"min_qlen", fewest->qlen},
          {"total_q", call.total_q()},
          {"num_q_heads", c.num_q_heads},
          {"num_kv_heads", c.num_kv_heads},
          {"gqa", c.gqa()},
          {"head_size", c.head_size},
          {"block_size", c.block_size},
          {"num_blocks", c.num_blocks},
          {"table_width", call.tensors.at("block_table").shape[1]},
          {"dtype", name_of(c.dtype)},
          {"kv_dtype", name_of(c.kv_dtype)},
          {"kv_layout", name_of(c.kv_layout)},
          {"kv_scale", call.tensors.contains("k_scale") ? name_of(c.kv_scale) : "none"},
          {"causal", flag(c.causal == Causal::yes)},
          {"window", c.window},
          {"soft_cap", c.soft_cap},
          {"alibi", flag(c.alibi)},
          {"sinks", flag(c.sinks)},
          {"kv_splits", c.kv_splits},
          {"arch", device.arch},
          {"compute_units", device.compute_units},
          {"warp_size", warp_size_of(device.arch)},
          {"log2e", std::numbers::log2e}};
}

std::optional<Value> layout_property(const CacheLayout& layout, std::string_view name) {
  const Facts facts{{"page_stride", layout.page_stride},
                    {"head_stride", layout.head_stride},
                    {"slot_group", layout.slot.group},
                    {"slot_group_stride", layout.slot.group_stride},
                    {"slot_stride", layout.slot.stride},
                    {"dim_group", layout.dim.group},
                    {"dim_group_stride", layout.dim.group_stride},
                    {"dim_stride", layout.dim.stride}};
  const auto found = facts.find(name);
  return found == facts.end() ? std::nullopt : std::optional(found->second);
}

/// `Q.stride0`, `K.size1`, `V.itemsize`. A tensor that the case lacks has 0 for each. So does a
/// dimension that scales lack, which makes one expression serve for any `--kv-scale`.
std::optional<Value> tensor_property(const Call& call, const std::string& owner,
                                     std::string_view name) {
  const auto found = call.tensors.find(owner);
  const bool present = found != call.tensors.end();
  if (name == "itemsize") return present ? size_of(found->second.type()) : 0;
  for (const auto& [prefix, dims] :
       {std::pair("stride", &Tensor::strides), {"size", &Tensor::shape}}) {
    if (name.substr(0, name.size() - 1) != prefix) continue;
    const auto index = static_cast<size_t>(name.back() - '0');
    if (present && index < (found->second.*dims).size()) return (found->second.*dims)[index];
    if (index < 3 && (!present || owner.ends_with("_scale"))) return int64_t{0};
  }
  if (owner != "K" && owner != "V") return std::nullopt;
  return layout_property(cache_layout(call.c, owner == "K" ? Side::k : Side::v), name);
}

class Names {
 public:
  Names(const Call& call, const Kernel& kernel, const DeviceInfo& device)
      : call_(call), kernel_(kernel), facts_(facts_of(call, device)) {
    for (const auto& [name, expression] : kernel.description().lets) {
      if (facts_.contains(name))
        throw UsageError("{}: the name {} is taken", expression.origin(), name);
    }
  }

  std::optional<Value> find(const std::string& name) {
    if (const auto found = facts_.find(name); found != facts_.end()) return found->second;
    if (const auto let = kernel_.description().lets.find(name);
        let != kernel_.description().lets.end()) {
      const Value value =
          nested(name, [&](const Scope& scope) { return let->second.value(scope); });
      return facts_[name] = value;
    }
    if (const size_t open = name.find('('); open != std::string::npos) {
      const std::string word = name.substr(open + 1, name.size() - open - 2);
      if (name.starts_with("has_argument(")) return flag(kernel_.has_argument(word));
      if (name.starts_with("in_symbol("))
        return flag(kernel_.symbol().find(word) != std::string::npos);
    }
    const size_t dot = name.find('.');
    const std::string owner = name.substr(0, dot);
    if (dot == std::string::npos || !is_tensor(owner)) return std::nullopt;
    return tensor_property(call_, owner, std::string_view(name).substr(dot + 1));
  }

 private:
  static constexpr size_t deepest_nesting = 16;

  /// Evaluates what defines `name`, which may read other names.
  template <class Step>
  std::invoke_result_t<Step, const Scope&> nested(const std::string& name, Step step) {
    if (std::ranges::count(open_, name) > 0) throw UsageError("{} refers to itself", name);
    if (open_.size() == deepest_nesting)
      throw UsageError("[let] nests more than {} deep", deepest_nesting);
    open_.push_back(name);
    auto value = step([this](const std::string& inner) { return find(inner); });
    open_.pop_back();
    return value;
  }

  /// Throws for scratch that is yet to be made, whose sizes would pass for those of an absent
  /// tensor.
  bool is_tensor(const std::string& name) {
    if (call_.tensors.contains(name) || std::ranges::count(tensor_names(), name) > 0) return true;
    const auto& all = kernel_.description().scratch;
    const auto scratch = std::ranges::find(all, name, &Scratch::name);
    if (scratch == all.end()) return false;
    if (!scratch->when ||
        nested(name, [&](const Scope& scope) { return scratch->when->holds(scope); })) {
      throw UsageError("{} is known only to launches and to later scratch", name);
    }
    return true;
  }

  const Call& call_;
  const Kernel& kernel_;
  Facts facts_;
  std::vector<std::string> open_;  ///< The names being evaluated.
};

}  // namespace

Scope scope_of(const Call& call, const Kernel& kernel, const DeviceInfo& device) {
  return [names = std::make_shared<Names>(call, kernel, device)](const std::string& name) {
    return names->find(name);
  };
}

}  // namespace pa
