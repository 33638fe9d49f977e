#include "repro/family/scope.hpp"

#include <algorithm>
#include <numbers>

#include "repro/attention/cache_layout.hpp"
#include "repro/attention/kv_recipe.hpp"
#include "repro/attention/tensor_table.hpp"
#include "repro/binary/target.hpp"
#include "repro/case/spelling.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

using Facts = std::map<std::string, Value, std::less<>>;

Facts facts_of(const Problem& problem, const Batch& batch, const TensorSpecs& tensors,
               const Chip& chip) {
  const auto [fewest, most] = std::ranges::minmax(batch, {}, &SeqLen::q);
  const auto [shortest, longest] = std::ranges::minmax(batch, {}, &SeqLen::kv);
  return {{"bs", std::ssize(batch)},
          {"ctx", longest.kv},
          {"min_ctx", shortest.kv},
          {"qlen", most.q},
          {"min_qlen", fewest.q},
          {"total_q", query_tokens_in(batch)},
          {"num_q_heads", problem.num_q_heads},
          {"num_kv_heads", problem.num_kv_heads},
          {"gqa", problem.gqa()},
          {"head_size", problem.head_size},
          {"block_size", problem.block_size},
          {"num_blocks", problem.pool.pages()},
          {"table_width", tensors.at("block_table").shape[1]},
          {"dtype", std::string(element_name(problem.q_type))},
          {"kv_dtype", std::string(element_name(problem.kv_type))},
          {"kv_layout", name_of(problem.kv_layout)},
          {"kv_scale", name_or(problem.kv_scale, "none")},
          {"causal", truth_value(problem.causal)},
          {"window", problem.window},
          {"soft_cap", problem.soft_cap},
          {"alibi", truth_value(problem.alibi)},
          {"sinks", truth_value(problem.sinks)},
          {"kv_splits", problem.kv_splits},
          {"arch", chip.arch},
          {"compute_units", chip.compute_units},
          {"warp_size", int64_t{warp_size_of(chip.arch)}},
          {"log2e", std::numbers::log2e}};
}

/// A description from before these may have a `[let]` of the same name, which then wins.
Facts yielding_facts_of(const Problem& problem) {
  return {{"v_head_size", problem.v_size()}, {"softmax_scale", problem.logit_scale()},
          {"mla", truth_value(problem.mla)}, {"lse", truth_value(problem.lse)},
          {"cp_ranks", problem.cp_ranks},    {"cp_rank", problem.cp_rank}};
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
std::optional<Value> tensor_property(const TensorSpecs& tensors, const std::string& owner,
                                     std::string_view name) {
  const auto found = tensors.find(owner);
  const bool present = found != tensors.end();
  if (name == "itemsize") return present ? size_of(found->second.type) : 0;
  if (name.empty()) return std::nullopt;
  const std::string_view property = name.substr(0, name.size() - 1);
  if (property != "stride" && property != "size") return std::nullopt;
  const auto index = static_cast<size_t>(name.back() - '0');
  if (present && index < found->second.shape.size()) {
    return property == "size" ? found->second.shape[index] : found->second.strides[index];
  }
  if (index < 3 && (!present || owner.ends_with("_scale"))) return int64_t{0};
  return std::nullopt;
}

/// For a kernel that takes the one scale of a cache by value. 1 when there is no such scale.
double scale_value(const Problem& problem, Side side) {
  if (problem.kv_scale != KvScale::tensor) return 1;
  if (problem.is_loaded)
    throw Unsupported("the kernel takes its scales by value, which --load cannot give it");
  return kv_recipe(problem, side).tensor_scale();
}

class Names {
 public:
  Names(const Problem& problem, const TensorSpecs& tensors, const Kernel& kernel, Facts facts)
      : problem_(problem), tensors_(tensors), kernel_(kernel), facts_(std::move(facts)) {
    for (const auto& [name, expression] : kernel.description().lets) {
      if (facts_.contains(name))
        throw UsageError("{}: the name {} is taken", expression.origin(), name);
    }
    for (const auto& [name, value] : yielding_facts_of(problem)) {
      if (!kernel.description().lets.contains(name)) facts_.emplace(name, value);
    }
  }

  std::optional<Value> find(const std::string& name) {
    if (const auto found = facts_.find(name); found != facts_.end()) return found->second;
    if (const auto let = kernel_.description().lets.find(name);
        let != kernel_.description().lets.end()) {
      Value value = nested(name, [&](const Scope& scope) { return let->second.value(scope); });
      facts_[name] = value;
      return value;
    }
    if (auto value = kernel_.fact(name)) return value;
    if (name == "k_scale.value") return scale_value(problem_, Side::k);
    if (name == "v_scale.value") return scale_value(problem_, Side::v);
    const size_t dot = name.find('.');
    const std::string owner = name.substr(0, dot);
    if (dot == std::string::npos || !is_tensor(owner)) return std::nullopt;
    const std::string_view property = std::string_view(name).substr(dot + 1);
    if (auto value = tensor_property(tensors_, owner, property)) return value;
    if (owner != "K" && owner != "V") return std::nullopt;
    return layout_property(cache_layout(problem_, owner == "K" ? Side::k : Side::v), property);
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
    if (tensors_.contains(name)) return true;
    const auto& all = kernel_.description().scratch;
    const auto scratch = std::ranges::find(all, name, &Scratch::name);
    if (scratch == all.end()) return std::ranges::count(tensor_names(), name) > 0;
    if (!scratch->when ||
        nested(name, [&](const Scope& scope) { return scratch->when->holds(scope); })) {
      throw UsageError("{} is known only to launches and to later scratch", name);
    }
    return true;
  }

  const Problem& problem_;
  const TensorSpecs& tensors_;
  const Kernel& kernel_;
  Facts facts_;
  std::vector<std::string> open_;  ///< The names being evaluated.
};

}  // namespace

Scope scope_of(const Problem& problem, const Batch& batch, const TensorSpecs& tensors,
               const Kernel& kernel, const Chip& chip) {
  const auto names =
      std::make_shared<Names>(problem, tensors, kernel, facts_of(problem, batch, tensors, chip));
  return [names](const std::string& name) { return names->find(name); };
}

}  // namespace pa
