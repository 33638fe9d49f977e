#include "repro/attention/workload.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "repro/tensors/random.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

/// A quarter each: the longest, any length, a short one, and one at the edge of a page.
int64_t draw_ctx(int64_t longest, int64_t block_size, Random random) {
  const int64_t any = 1 + random[0].below(longest);
  switch (random[1].below(4)) {
    case 0:
      return longest;
    case 1:
      return any;
    case 2:
      return any >> random[2].below(std::bit_width(static_cast<uint64_t>(longest)));
    default:
      return round_up(any, block_size) + random[2].below(3) - 1;
  }
}

Shape draw_shape(const Shape& largest, int64_t block_size, Random random) {
  Shape shape = largest;
  // A server under load often runs a full batch.
  if (random[0].below(4) > 0) shape.bs = 1 + random[1].below(largest.bs);
  if (largest.qlen > 0) shape.qlen = 1 + random[2].below(largest.qlen);
  if (largest.ctx > 0)
    shape.ctx = std::clamp(draw_ctx(largest.ctx, block_size, random[3]),
                           std::max<int64_t>(shape.qlen, 1), largest.ctx);
  return shape;
}

}  // namespace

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
  if (!replay.empty()) return std::ssize(replay) - first_call;
  if (duration > 0) return INT32_MAX;
  return decode_steps > 0 ? 1 + decode_steps : n_repeat;
}

Shape Workload::shape(int64_t call) const {
  if (!replay.empty()) return replay.at(call);
  const Shape own{bs, ctx, qlen};
  return mix && call > 0 ? draw_shape(own, block_size, Random(seed, Stream::shapes)[call]) : own;
}

Batch Workload::batch(int64_t call) const {
  const Shape even_shape = shape(call);
  auto sequences = seq_lens.empty()
                       ? std::vector<SeqLen>(even_shape.bs, {even_shape.qlen, even_shape.ctx})
                       : seq_lens;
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
  for (const Shape& each : typed_shapes()) {
    largest = {std::max(largest.bs, each.bs), std::max(largest.ctx, each.ctx + decode_steps),
               std::max(largest.qlen, each.qlen)};
  }
  return largest;
}

double Workload::logit_scale() const {
  return softmax_scale.value_or(1 / std::sqrt(static_cast<double>(head_size)));
}

bool Workload::poisons(Poison what) const { return std::ranges::count(poison, what) > 0; }

std::vector<int64_t> Workload::distinct_calls(CallRange range) const {
  if (mix && range.end > range.first + 1) return {0};
  std::vector<int64_t> numbers{range.first};
  if (replay.empty() && decode_steps == 0) return numbers;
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
