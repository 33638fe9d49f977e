#include "repro/family/aiter_work_list.hpp"

#include <cmath>

#include "support/bytes.hpp"

namespace pa {

WorkList::WorkList(Call& call, int64_t workgroups) {
  const Case& c = call.c;
  constexpr int64_t fields = 8;  // Those of AITER's PaWorkInfo.
  std::vector<int64_t> work;
  int64_t split_rows = 0;
  for (int64_t kv_head = 0; kv_head < c.num_kv_heads; ++kv_head) {
    // Every KV head is cut alike, and writes its own heads of the same rows.
    splits_.clear();
    split_rows = 0;
    int64_t first_page = 0;
    const int64_t heads = (kv_head + 1) * c.gqa() << 16 | kv_head * c.gqa();
    for (int64_t i = 0; i < std::ssize(call.sequences); ++i) {
      const Sequence& sequence = call.sequences[i];
      const int64_t pages = std::ssize(sequence.pages);
      const int64_t pieces = std::clamp<int64_t>(pages, 1, c.kv_splits);
      if (pieces > 1) splits_.push_back({i, split_rows, pieces});
      for (int64_t piece = 0; piece < pieces; ++piece) {
        work.insert(work.end(),
                    {i, pieces > 1 ? split_rows : -1, sequence.first_token,
                     sequence.first_token + sequence.qlen, first_page + pages * piece / pieces,
                     first_page + pages * (piece + 1) / pieces, 0, heads});
        if (pieces > 1) split_rows += sequence.qlen;
      }
      first_page += pages;
    }
  }
  const int64_t items = std::ssize(work) / fields;
  std::vector<int64_t> starts(workgroups + 1);
  for (int64_t i = 0; i <= workgroups; ++i) starts[i] = ceil_div(items * i, workgroups);

  Tensors& tensors = call.tensors;
  tensors["work_info"] = make_index_tensor("work_info", Element::int32, {items, fields}, work);
  tensors["work_indptr"] =
      make_index_tensor("work_indptr", Element::int32, {workgroups + 1}, starts);
  for (const auto& [name, width] : {std::pair("split_out", c.head_size), {"split_log_sum", 1}}) {
    tensors[name] =
        make_tensor(name, Element::fp32, Buffer::Role::output, {split_rows, c.num_q_heads, width});
    mark_unwritten(tensors[name]);
  }
}

void WorkList::merge(const Call& call) const {
  const Case& c = call.c;
  const Tensor& output = call.tensors.at("O");
  const auto* partial = reinterpret_cast<const float*>(call.tensors.at("split_out").at(0));
  const auto* log_sums = reinterpret_cast<const float*>(call.tensors.at("split_log_sum").at(0));
  for (const Split& split : splits_) {
    const Sequence& sequence = call.sequences[split.sequence];
    const int64_t rows = sequence.qlen * c.num_q_heads;
    for (int64_t row = 0; row < rows; ++row) {
      const auto index = [&](int64_t piece) {
        return split.first_row * c.num_q_heads + piece * rows + row;
      };
      float peak = -HUGE_VALF;
      for (int64_t piece = 0; piece < split.pieces; ++piece)
        peak = std::max(peak, log_sums[index(piece)]);
      float sum = 0;
      std::vector<float> values(c.head_size);
      for (int64_t piece = 0; piece < split.pieces; ++piece) {
        const float weight = std::exp(log_sums[index(piece)] - peak);
        sum += weight;
        for (int64_t d = 0; d < c.head_size; ++d)
          values[d] += weight * partial[index(piece) * c.head_size + d];
      }
      for (float& value : values) value /= sum;
      encode(output.type(), values,
             row_of(output, sequence, row / c.num_q_heads, row % c.num_q_heads));
    }
  }
}

}  // namespace pa
