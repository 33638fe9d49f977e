#include "repro/family/resolve.hpp"

#include <algorithm>

#include "repro/attention/cache_layout.hpp"
#include "repro/attention/packed_head.hpp"
#include "repro/attention/page_table.hpp"
#include "repro/attention/tensor_table.hpp"
#include "repro/case/refusal.hpp"
#include "repro/family/scope.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// The script whose allocations `--placement torch` replays sizes its block table for 16,384 tokens
/// in pages of 16.
constexpr int64_t script_table_width = 1024;

/// K and V may each take this share of the device, which other cells may be using too.
constexpr uint64_t shares_of_memory = 8;

Element element_for(DType type, Element q_type, const Chip& chip) {
  if (type == DType::automatic) return q_type;
  if (type == DType::fp8) return chip.arch == "gfx942" ? Element::e4m3fnuz : Element::e4m3;
  return element_named(name_of(type));
}

void require_name(std::string_view flag, std::string_view name,
                  const std::vector<std::string>& listed, std::vector<std::string> about) {
  if (std::ranges::count(listed, name) > 0) return;
  throw Refusal(fmt::format("the kernel takes --{} {}, not {}", flag, join(listed, " or "), name),
                std::move(about));
}

template <class Enum>
void require_listed(std::string_view flag, Enum value, const std::vector<Enum>& listed,
                    std::vector<std::string> about = {}) {
  require_name(flag, name_of(value), texts_of(listed, name_of<Enum>), std::move(about));
}

void require_types(const Problem& problem, const Supports& supports, const Chip& chip) {
  const auto concrete = [&](DType type) {
    return std::string(element_name(element_for(type, problem.q_type, chip)));
  };
  require_name("dtype", element_name(problem.q_type), texts_of(*supports.dtypes, concrete),
               {"dtype"});
  require_name("kv-dtype", element_name(problem.kv_type), texts_of(*supports.kv_dtypes, concrete),
               {"kv_dtype", "dtype"});
}

/// What the layout needs and the problem lacks, or "".
std::string unmet_need(KvLayout layout, const Problem& problem) {
  if (is_packed(layout)) {
    const int64_t size = packing_of(layout).head_size();
    const bool has_types = size_of(problem.kv_type) == 1 && problem.kv_type != Element::int8 &&
                           (layout != KvLayout::mla_v4 || size_of(problem.q_type) == 1);
    const bool fits = problem.mla && problem.head_size == size && has_types;
    return fits ? "" : fmt::format("--mla, --head-size {} and fp8", size);
  }
  if (layout == KvLayout::plain || layout == KvLayout::head_major) return "";
  if (problem.mla) return "a V of its own, which --mla lacks";
  if (layout == KvLayout::interleaved)
    return problem.v_size() == problem.head_size ? "" : "heads of one size in K and V";
  // The shuffled layouts store 16 bytes of a head, and AITER's also 16 bytes of a page, together.
  const int64_t group = 16 / size_of(problem.kv_type);
  const bool groups_slots = layout == KvLayout::aiter;
  if (problem.head_size % group == 0 && (!groups_slots || problem.block_size % group == 0))
    return "";
  return fmt::format("--head-size{} in multiples of {} for {}",
                     groups_slots ? " and --block-size" : "", group, element_name(problem.kv_type));
}

KvLayout first_usable_layout(const Problem& problem, const std::vector<KvLayout>& listed) {
  for (const KvLayout layout : listed) {
    if (unmet_need(layout, problem).empty()) return layout;
  }
  return listed.front();
}

void require_layout(const Problem& problem, const Supports& supports) {
  const KvLayout layout = problem.kv_layout;
  require_listed("kv-layout", layout, *supports.kv_layouts);
  const std::string need = unmet_need(layout, problem);
  if (need.empty()) return;
  const std::string reason = fmt::format("the {} layout needs {}", name_of(layout), need);
  if (is_packed(layout))
    throw Refusal(reason, {"mla", "head_size"}, {packing_of(layout).head_size()});
  throw Refusal(reason, {"head_size", "block_size", "kv_dtype"});
}

bool has_scale_tensors(const Problem& problem) {
  return size_of(problem.kv_type) == 1 && !is_packed(problem.kv_layout);
}

void require_scales(const Problem& problem, const Supports& supports) {
  if (!has_scale_tensors(problem)) return;
  if (!supports.kv_scales)
    throw UsageError("{}: an 8-bit kv-dtype needs kv-scale", supports.origin);
  require_listed("kv-scale", *problem.kv_scale, *supports.kv_scales);
}

void require_cache_stride(const Problem& problem, Side side, int64_t alignment) {
  const int64_t asked = side == Side::k ? problem.k_stride : problem.v_stride;
  if (asked == 0) return;
  const char* flag = side == Side::k ? "--k-stride" : "--v-stride";
  if (is_packed(problem.kv_layout) || problem.kv_layout == KvLayout::interleaved)
    throw Refusal(fmt::format("the {} layout takes no {}", name_of(problem.kv_layout), flag), {});
  if (const int64_t page = dense_cache_layout(problem, side).page_stride; asked < page) {
    throw Refusal(fmt::format("{} {} is less than the {} elements of a page", flag, asked, page),
                  {"block_size", "head_size"});
  }
  if (asked * size_of(problem.kv_type) % alignment != 0) {
    throw Refusal(fmt::format("the kernel needs pages aligned to {} bytes, and {} is {}", alignment,
                              flag, asked),
                  {"kv_dtype"});
  }
}

void require_scale_strides(const Problem& problem) {
  if (!problem.has_scale_stride()) return;
  if (problem.kv_scale.value_or(KvScale::tensor) == KvScale::tensor)
    throw Refusal("only scales by token or by page have a stride", {"kv_dtype"});
  const int64_t page =
      problem.num_kv_heads * (problem.kv_scale == KvScale::token ? problem.block_size : 1);
  for (const int64_t asked : {problem.k_scale_stride, problem.v_scale_stride}) {
    if (asked == 0 || asked >= page) continue;
    throw Refusal(fmt::format("a stride of {} is less than the {} scales of a page", asked, page),
                  {"block_size"});
  }
}

std::optional<double> error_limit_of(const Problem& problem, const Kernel& kernel, const Chip& chip,
                                     int64_t call) {
  const std::optional<Expression>& described = kernel.description().error_limit;
  if (!described) return std::nullopt;
  const Batch batch = problem.batch(call);
  const TensorSpecs tensors = tensor_specs(problem, batch);
  const double limit = described->real(scope_of(problem, batch, tensors, kernel, chip));
  if (limit > 0) return limit;
  throw UsageError("{}: error-limit is {}, which no output can meet", described->origin(), limit);
}

bool has_ragged_qlen(const Problem& problem, CallRange calls) {
  for (const int64_t call : problem.distinct_calls(calls)) {
    const Batch batch = problem.batch(call);
    for (const SeqLen& sequence : batch) {
      if (sequence.q != batch[0].q || sequence.q == 0) return true;
    }
  }
  return false;
}

void require_features(const Problem& problem, const std::vector<Feature>& listed, CallRange calls) {
  const auto need = [&](Feature feature, bool used, std::string_view what,
                        std::vector<std::string> about = {}) {
    if (used && std::ranges::count(listed, feature) == 0) {
      throw Refusal(fmt::format("the kernel does not support {}", what), std::move(about));
    }
  };
  need(Feature::prefill, problem.longest_query(calls) > 1,
       "more than one query token in a sequence", {"qlen"});
  need(Feature::ragged_qlen, has_ragged_qlen(problem, calls), "query lengths that differ or are 0");
  need(Feature::q_stride, problem.q_stride > problem.num_q_heads * problem.head_size, "--q-stride");
  need(Feature::kv_stride, problem.has_kv_stride(), "--k-stride or --v-stride");
  need(Feature::scale_stride, problem.has_scale_stride(), "--k-scale-stride or --v-scale-stride");
  need(Feature::non_causal_seqs, !problem.non_causal_seqs.empty(), "--non-causal-seqs");
  need(Feature::window, problem.window > 0, "--window");
  need(Feature::soft_cap, problem.soft_cap > 0, "--soft-cap");
  need(Feature::alibi, problem.alibi, "--alibi");
  need(Feature::sinks, problem.sinks, "--sinks");
  need(Feature::kv_splits, problem.kv_splits > 1, "--kv-splits");
  need(Feature::mla, problem.mla, "--mla");
  need(Feature::v_head_size, !problem.mla && problem.v_size() != problem.head_size,
       "--v-head-size");
  need(Feature::softmax_scale, problem.softmax_scale.has_value(), "--softmax-scale");
  need(Feature::lse, problem.lse, "--lse");
  need(Feature::cp_ranks, problem.cp_ranks > 1, "--cp-ranks");
}

/// One query token, the last, sees the same with the mask as without.
bool mask_matters(const Workload& workload, CallRange calls) {
  return workload.longest_query(calls) > 1;
}

}  // namespace

Problem resolve(const Case& c, const Kernel& kernel, const Chip& chip, CallRange calls) {
  const Supports& supports = kernel.supports();
  Problem problem{static_cast<const Workload&>(c)};
  problem.q_type = element_for(c.dtype, Element::bf16, chip);
  problem.kv_type = element_for(c.kv_dtype, problem.q_type, chip);
  problem.kv_layout = c.kv_layout.value_or(first_usable_layout(problem, *supports.kv_layouts));
  if (has_scale_tensors(problem) && supports.kv_scales) {
    problem.kv_scale = c.kv_scale.value_or(supports.kv_scales->front());
  }
  const bool is_asked = c.causal && mask_matters(c, c.all_calls());
  problem.causal = (is_asked ? *c.causal : supports.causal->front()) == Causal::yes;
  problem.int64_tensors = kernel.description().int64_tensors;
  std::ranges::copy(c.int64, std::back_inserter(problem.int64_tensors));
  problem.table_multiple = kernel.table_multiple();
  problem.is_loaded = !c.load.empty();
  if (c.placement == Placement::torch) problem.least_table_width = script_table_width;

  require_support(problem, kernel, chip, calls);
  problem.pool = plan_pool(problem, c.page_ids, c.num_blocks, chip.memory / shares_of_memory);
  problem.error_limit = error_limit_of(problem, kernel, chip, calls.first);
  return problem;
}

void require_support(const Problem& problem, const Kernel& kernel, const Chip& chip,
                     CallRange calls) {
  const Supports& supports = kernel.supports();
  require_types(problem, supports, chip);
  require_layout(problem, supports);
  require_scales(problem, supports);
  if (mask_matters(problem, calls)) {
    require_listed("causal", problem.causal ? Causal::yes : Causal::no, *supports.causal);
  }
  require_features(problem, *supports.features, calls);
  for (const Side side : {Side::k, Side::v})
    require_cache_stride(problem, side, kernel.description().alignment);
  require_scale_strides(problem);
}

Case as_resolved(Case c, const Problem& problem) {
  c.dtype = parse_enum<DType>(element_name(problem.q_type));
  c.kv_dtype = parse_enum<DType>(element_name(problem.kv_type));
  c.kv_layout = problem.kv_layout;
  c.kv_scale = problem.kv_scale;
  c.causal = problem.causal ? Causal::yes : Causal::no;
  return c;
}

}  // namespace pa
