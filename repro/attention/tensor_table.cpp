#include "repro/attention/tensor_table.hpp"

#include <algorithm>

#include "repro/attention/cache_layout.hpp"
#include "support/bytes.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

using MaybeSpec = std::optional<TensorSpec>;

MaybeSpec output_spec(const Problem& problem, const Batch& batch) {
  return dense(problem.out_type(), {query_tokens_in(batch), problem.num_q_heads, problem.v_size()});
}

MaybeSpec log_sum_exp_spec(const Problem& problem, const Batch& batch) {
  if (!problem.lse) return std::nullopt;
  return dense(Element::fp32, {query_tokens_in(batch), problem.num_q_heads});
}

MaybeSpec query_spec(const Problem& problem, const Batch& batch) {
  TensorSpec spec =
      dense(problem.q_type, {query_tokens_in(batch), problem.num_q_heads, problem.head_size});
  spec.strides[0] = std::max(spec.strides[0], problem.q_stride);
  return spec;
}

MaybeSpec query_scale_spec(const Problem& problem, const Batch& /*batch*/) {
  if (size_of(problem.q_type) > 1 || problem.packs_q()) return std::nullopt;
  return dense(Element::fp32, {1});
}

MaybeSpec query_rope_spec(const Problem& problem, const Batch& batch) {
  if (!problem.packs_q()) return std::nullopt;
  return dense(Element::bf16, {query_tokens_in(batch), problem.num_q_heads, Packing::rope_values});
}

MaybeSpec key_rope_spec(const Problem& problem, const Batch& /*batch*/) {
  if (problem.kv_layout != KvLayout::mla_v4) return std::nullopt;
  return dense(Element::bf16, {problem.pool.pages(), problem.block_size, 1, Packing::rope_values});
}

template <Side Which>
MaybeSpec cache_spec(const Problem& problem, const Batch& /*batch*/) {
  const CacheLayout layout = cache_layout(problem, Which);
  Dims shape = layout.page_shape;
  shape.insert(shape.begin(), problem.pool.pages());
  TensorSpec spec = dense(problem.kv_type, shape);
  spec.strides[0] = layout.page_stride;
  if (Which == Side::v && problem.mla) spec.shape.back() = problem.v_size();
  return spec;
}

template <Side Which>
MaybeSpec scales_spec(const Problem& problem, const Batch& /*batch*/) {
  if (!problem.kv_scale) return std::nullopt;
  if (problem.kv_scale == KvScale::tensor) return TensorSpec{Element::fp32, {1}, {0}};
  Dims shape{problem.pool.pages(), problem.num_kv_heads};
  if (problem.kv_scale == KvScale::token) shape.push_back(problem.block_size);
  TensorSpec spec = dense(Element::fp32, shape);
  const bool is_k = lies_in_k(problem, Which);
  spec.strides[0] =
      std::max(spec.strides[0], is_k ? problem.k_scale_stride : problem.v_scale_stride);
  return spec;
}

MaybeSpec block_table_spec(const Problem& problem, const Batch& batch) {
  int64_t width = problem.least_table_width;
  for (const SeqLen& sequence : batch) {
    width = std::max(width, ceil_div(sequence.kv, problem.block_size));
  }
  width = problem.table_width > 0 ? problem.table_width : round_up(width, problem.table_multiple);
  return dense(Element::int32, {std::ssize(batch) + problem.spare_seqs, width});
}

MaybeSpec per_sequence_spec(const Problem& problem, const Batch& batch) {
  return dense(Element::int32, {std::ssize(batch) + problem.spare_seqs});
}

MaybeSpec prefix_sums_spec(const Problem& problem, const Batch& batch) {
  return dense(Element::int32, {std::ssize(batch) + problem.spare_seqs + 1});
}

MaybeSpec whole_prefix_sums_spec(const Problem& problem, const Batch& batch) {
  return problem.cp_ranks > 1 ? prefix_sums_spec(problem, batch) : std::nullopt;
}

MaybeSpec packed_pages_spec(const Problem& problem, const Batch& batch) {
  return dense(Element::int32, {pages_in(batch, problem.block_size) + problem.spare_seqs});
}

template <bool Workload::* IsUsed>
MaybeSpec per_head_spec(const Problem& problem, const Batch& /*batch*/) {
  if (!(problem.*IsUsed)) return std::nullopt;
  return dense(Element::fp32, {problem.num_q_heads});
}

}  // namespace

const std::vector<AttentionTensor>& attention_tensors() {
  using enum AttentionTensor::Kind;
  constexpr bool essential = true;
  constexpr bool yields = true;
  static const std::vector<AttentionTensor> table{
      {"Q", query, query_spec},
      {"K", cache, cache_spec<Side::k>},
      {"V", cache, cache_spec<Side::v>},
      {"O", output, output_spec, essential},
      {"block_table", indices, block_table_spec},
      {"context_lens", indices, per_sequence_spec},
      {"qo_indptr", indices, prefix_sums_spec},
      {"k_scale", scales, scales_spec<Side::k>, essential},
      {"v_scale", scales, scales_spec<Side::v>, essential},
      {"causal", indices, per_sequence_spec},
      {"alibi_slopes", per_head, per_head_spec<&Workload::alibi>},
      {"sinks", per_head, per_head_spec<&Workload::sinks>, essential},
      {"kv_indptr", indices, prefix_sums_spec},
      {"kv_indices", indices, packed_pages_spec},
      {"log_sum_exp", output, log_sum_exp_spec, essential, yields},
      {"q_scale", query, query_scale_spec, essential, yields},
      {"q_rope", query, query_rope_spec, essential, yields},
      {"k_rope", cache, key_rope_spec, essential, yields},
      {"last_page_lens", indices, per_sequence_spec, !essential, yields},
      {"global_kv_indptr", indices, whole_prefix_sums_spec, !essential, yields},
  };
  return table;
}

const std::vector<std::string>& tensor_names() {
  static const auto names = texts_of(attention_tensors(), &AttentionTensor::name);
  return names;
}

std::vector<std::string> tensor_names(AttentionTensor::Kind kind) {
  std::vector<std::string> names;
  for (const AttentionTensor& tensor : attention_tensors()) {
    if (tensor.kind == kind) names.push_back(tensor.name);
  }
  return names;
}

TensorSpecs tensor_specs(const Problem& problem, const Batch& batch) {
  TensorSpecs specs;
  for (const AttentionTensor& tensor : attention_tensors()) {
    if (auto spec = tensor.spec(problem, batch)) specs.emplace(tensor.name, std::move(*spec));
  }
  for (const std::string& name : problem.int64_tensors) {
    if (specs.contains(name)) specs.at(name).type = Element::int64;
  }
  return specs;
}

std::vector<std::string> outputs_of(const Problem& problem) {
  if (problem.lse) return {"O", "log_sum_exp"};
  return {"O"};
}

bool is_output(const std::string& name) {
  return std::ranges::count(tensor_names(AttentionTensor::Kind::output), name) > 0;
}

bool is_view(const Problem& problem, const std::string& name) {
  return problem.mla && (name == "V" || name == "v_scale");
}

bool is_cache(const std::string& buffer_name) {
  return buffer_name == joint_cache_name ||
         std::ranges::count(tensor_names(AttentionTensor::Kind::cache), buffer_name) > 0;
}

}  // namespace pa
