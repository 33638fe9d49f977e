#include "repro/attention/workload.hpp"

#include <algorithm>
#include <cmath>

#include "support/bytes.hpp"

namespace pa {

int64_t query_tokens_in(const Batch& batch) {
  int64_t tokens = 0;
  for (const SeqLen& sequence : batch) tokens += sequence.q;
  return tokens;
}

int64_t pages_in(const Batch& batch, int64_t block_size) {
  int64_t pages = 0;
  for (const SeqLen& sequence : batch) pages += ceil_div(sequence.kv, block_size);
  return pages;
}

bool Workload::poisons_tails() const {
  return poisons(Poison::k_tail) || poisons(Poison::v_tail) || poisons(Poison::scale_tail) ||
         poisons(Poison::garbage);
}

int64_t Workload::calls() const {
  if (!replay.empty()) return std::ssize(replay);
  return decode_steps > 0 ? 1 + decode_steps : n_repeat;
}

Batch Workload::batch(int64_t call) const {
  const Shape shape = replay.empty() ? Shape{bs, ctx, qlen} : replay.at(call);
  auto sequences =
      seq_lens.empty() ? std::vector<SeqLen>(shape.bs, {shape.qlen, shape.ctx}) : seq_lens;
  if (decode_steps > 0 && call > 0) {
    for (SeqLen& each : sequences) each = {1, each.kv + call};
  }
  // A captured graph keeps its shape, so a padded row has the others' query length and no context.
  const bool even = std::ranges::all_of(sequences, [&](SeqLen s) { return s.q == sequences[0].q; });
  if (pad_bs > std::ssize(sequences)) sequences.resize(pad_bs, {even ? sequences[0].q : 1, 0});
  return sequences;
}

Shape Workload::largest_shape() const {
  Shape largest{pad_bs, 0, decode_steps > 0 ? 1 : 0};
  for (const Shape& shape : typed_shapes()) {
    largest = {std::max(largest.bs, shape.bs), std::max(largest.ctx, shape.ctx + decode_steps),
               std::max(largest.qlen, shape.qlen)};
  }
  return largest;
}

double Workload::logit_scale() const {
  return softmax_scale.value_or(1 / std::sqrt(static_cast<double>(head_size)));
}

bool Workload::poisons(Poison what) const { return std::ranges::count(poison, what) > 0; }

std::vector<int64_t> Workload::distinct_calls(CallRange range) const {
  std::vector<int64_t> numbers{range.first};
  for (int64_t call = range.first + 1; call < range.end; ++call) {
    const bool is_outer_step = decode_steps > 0 && (call == 1 || call == range.end - 1);
    if (!replay.empty() || is_outer_step) numbers.push_back(call);
  }
  return numbers;
}

std::vector<Shape> Workload::typed_shapes() const {
  if (!replay.empty()) return replay;
  if (seq_lens.empty()) return {{bs, ctx, qlen}};
  std::vector<Shape> shapes;
  shapes.reserve(seq_lens.size());
  for (const SeqLen& each : seq_lens) shapes.push_back({std::ssize(seq_lens), each.kv, each.q});
  return shapes;
}

int64_t Workload::longest_query(CallRange range) const {
  int64_t longest = 0;
  for (const int64_t call : distinct_calls(range)) {
    for (const SeqLen& sequence : batch(call)) longest = std::max(longest, sequence.q);
  }
  return longest;
}

}  // namespace pa
