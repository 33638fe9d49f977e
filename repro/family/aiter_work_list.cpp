#include "repro/family/aiter_work_list.hpp"

#include <algorithm>
#include <cmath>

#include "support/bytes.hpp"

namespace pa {
namespace {

/// AITER's PaWorkInfo: one piece of one sequence, for the heads of one KV head.
struct WorkItem {
  int32_t sequence;
  int32_t split_row;  ///< Its first in split_out, which has one for each query token. -1 for none.
  int32_t first_token;
  int32_t end_token;
  int32_t first_page;  ///< In kv_indices.
  int32_t end_page;
  int32_t unused;
  int32_t heads;  ///< The first, and in the upper 16 bits the end.
};

constexpr int64_t item_fields = sizeof(WorkItem) / sizeof(int32_t);

int64_t pieces_of(const Problem& problem, int64_t ctx) {
  return std::clamp<int64_t>(ceil_div(ctx, problem.block_size), 1, problem.kv_splits);
}

TensorSpecs work_list_specs(const Problem& problem, const Batch& batch,
                            const StepSettings& settings) {
  int64_t items = 0;
  int64_t split_rows = 0;
  for (const SeqLen& sequence : batch) {
    const int64_t pieces = pieces_of(problem, sequence.kv);
    items += pieces * problem.num_kv_heads;
    if (pieces > 1) split_rows += pieces * sequence.q;
  }
  return {{"work_indptr", dense(Element::int32, {settings.at("workgroups") + 1})},
          {"work_info", dense(Element::int32, {items, item_fields})},
          {"split_out", dense(Element::fp32, {split_rows, problem.num_q_heads, problem.head_size})},
          {"split_log_sum", dense(Element::fp32, {split_rows, problem.num_q_heads, 1})}};
}

/// Every KV head is cut alike, and writes its own heads of the same rows.
void add_items(std::vector<int64_t>& work, const Call& call, int64_t kv_head) {
  const int64_t gqa = call.problem.gqa();
  const int64_t heads = ((kv_head + 1) * gqa) << 16 | (kv_head * gqa);
  int64_t split_row = 0;
  int64_t first_page = 0;
  for (int64_t i = 0; i < std::ssize(call.sequences); ++i) {
    const Sequence& sequence = call.sequences[i];
    const int64_t pages = std::ssize(sequence.pages);
    const int64_t pieces = pieces_of(call.problem, sequence.ctx);
    for (int64_t piece = 0; piece < pieces; ++piece) {
      work.insert(work.end(),
                  {i, pieces > 1 ? split_row : -1, sequence.first_token,
                   sequence.first_token + sequence.qlen, first_page + pages * piece / pieces,
                   first_page + pages * (piece + 1) / pieces, 0, heads});
      if (pieces > 1) split_row += sequence.qlen;
    }
    first_page += pages;
  }
}

void make_work_list(Call& call, const StepSettings& settings) {
  for (const auto& [name, spec] : work_list_specs(call.problem, call.batch(), settings)) {
    const bool is_output = spec.type == Element::fp32;
    call.tensors[name] =
        make_tensor(name, is_output ? Buffer::Role::output : Buffer::Role::input, spec);
    if (is_output) mark_unwritten(call.tensors[name]);
  }
  std::vector<int64_t> work;
  for (int64_t kv_head = 0; kv_head < call.problem.num_kv_heads; ++kv_head)
    add_items(work, call, kv_head);
  set_indices(call.tensors.at("work_info"), work);

  const int64_t workgroups = settings.at("workgroups");
  const int64_t items = std::ssize(work) / item_fields;
  std::vector<int64_t> starts(workgroups + 1);
  for (int64_t i = 0; i <= workgroups; ++i) starts[i] = ceil_div(items * i, workgroups);
  set_indices(call.tensors.at("work_indptr"), starts);
}

/// `pieces` are the items of one sequence and one KV head.
void merge_row(const Call& call, std::span<const WorkItem> pieces, int64_t token, int64_t head) {
  const Problem& problem = call.problem;
  const auto* partial = reinterpret_cast<const float*>(call.tensors.at("split_out").at(0));
  const auto* log_sums = reinterpret_cast<const float*>(call.tensors.at("split_log_sum").at(0));
  const auto row_in = [&](const WorkItem& piece) {
    return (piece.split_row + token) * problem.num_q_heads + head;
  };
  float peak = -HUGE_VALF;
  for (const WorkItem& piece : pieces) peak = std::max(peak, log_sums[row_in(piece)]);
  float sum = 0;
  std::vector<float> values(problem.head_size);
  for (const WorkItem& piece : pieces) {
    const float weight = std::exp(log_sums[row_in(piece)] - peak);
    sum += weight;
    for (int64_t d = 0; d < problem.head_size; ++d) {
      values[d] += weight * partial[row_in(piece) * problem.head_size + d];
    }
  }
  for (float& value : values) value /= sum;
  const Tensor& output = call.tensors.at("O");
  encode(output.type(), values,
         row_of(output, call.sequences[pieces.front().sequence], token, head));
}

void merge_pieces(const Call& call) {
  const Tensor& info = call.tensors.at("work_info");
  std::span items(reinterpret_cast<const WorkItem*>(info.at(0)), info.shape[0]);
  while (!items.empty()) {
    const WorkItem first = items.front();
    const auto pieces = items.first(pieces_of(call.problem, call.sequences[first.sequence].ctx));
    items = items.subspan(pieces.size());
    if (first.split_row < 0) continue;
    for (int64_t token = 0; token < first.end_token - first.first_token; ++token) {
      for (int64_t head = first.heads & 0xffff; head < first.heads >> 16; ++head)
        merge_row(call, pieces, token, head);
    }
  }
}

}  // namespace

HostStep aiter_work_list_step() {
  return {.name = "aiter-work-list",
          .settings = {{"workgroups", 1, 1 << 20}},
          .makes = {"work_indptr", "work_info", "split_out", "split_log_sum"},
          .specs = work_list_specs,
          .before_launches = make_work_list};
}

HostStep aiter_merge_step() {
  return {.name = "aiter-merge",
          .needs = {"work_info", "split_out", "split_log_sum"},
          .after_launches = merge_pieces};
}

}  // namespace pa
