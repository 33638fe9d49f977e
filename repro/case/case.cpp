#include "repro/case/case.hpp"

#include <algorithm>

#include "support/bytes.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

constexpr int64_t largest_index = INT32_MAX;  // Tables and lengths are 32-bit.

/// The batches as typed: one shape for each distinct kind of sequence, before any padding.
std::vector<Shape> typed_shapes(const Case& c) {
  if (!c.replay.empty()) return c.replay;
  if (c.seq_lens.empty()) return {{c.bs, c.ctx, c.qlen}};
  std::vector<Shape> shapes;
  shapes.reserve(c.seq_lens.size());
  for (const SeqLen& each : c.seq_lens) shapes.push_back({std::ssize(c.seq_lens), each.kv, each.q});
  return shapes;
}

void validate_shapes(const Case& c) {
  if (c.num_q_heads % c.num_kv_heads != 0) {
    throw UsageError("--num-q-heads {} is not a multiple of --num-kv-heads {}", c.num_q_heads,
                     c.num_kv_heads);
  }
  for (const Shape& shape : typed_shapes(c)) {
    if (shape.ctx > 0 && shape.qlen > shape.ctx) {
      if (c.replay.empty() && c.seq_lens.empty()) {
        throw UsageError("--qlen {} is more than --ctx {}, which includes the query tokens",
                         shape.qlen, shape.ctx);
      }
      throw UsageError("--{} has {} query tokens in a KV length of {}, which includes them",
                       c.replay.empty() ? "seq-lens" : "replay", shape.qlen, shape.ctx);
    }
    if (c.pad_bs != 0 && c.pad_bs < shape.bs) {
      throw UsageError("--pad-bs {} is less than the batch's {} sequences", c.pad_bs, shape.bs);
    }
  }
  const Shape largest = c.largest_shape();
  if (largest.ctx > largest_index ||
      (c.seq_lens.empty() && c.replay.empty() && largest.bs * largest.qlen > largest_index)) {
    throw UsageError("--bs, --qlen and --ctx ask for more than 2^31 - 1 tokens");
  }
  if (const int64_t pages = ceil_div(largest.ctx, c.block_size);
      c.table_width != 0 && c.table_width < pages) {
    throw UsageError("--table-width {} is too narrow: --ctx {} at --block-size {} needs {} entries",
                     c.table_width, largest.ctx, c.block_size, pages);
  }
  if (c.q_stride != 0 && c.q_stride < c.num_q_heads * c.head_size) {
    throw UsageError("--q-stride {} is less than --num-q-heads times --head-size, {}", c.q_stride,
                     c.num_q_heads * c.head_size);
  }
  for (const int64_t sequence : c.non_causal_seqs) {
    if (sequence >= largest.bs) {
      throw UsageError("--non-causal-seqs names sequence {}, and the batch has 0 to {}", sequence,
                       largest.bs - 1);
    }
  }
}

void exclusive(bool first, const char* first_flag, bool second, const char* second_flag) {
  if (first && second) throw UsageError("give {} or {}, not both", first_flag, second_flag);
}

void validate_choices(const Case& c) {
  exclusive(!c.replay.empty(), "--replay", !c.seq_lens.empty(), "--seq-lens");
  exclusive(!c.replay.empty(), "--replay", c.decode_steps > 0, "--decode-steps");
  exclusive(!c.replay.empty(), "--replay", c.same_inputs, "--same-inputs");
  exclusive(c.decode_steps > 0, "--decode-steps", c.same_inputs, "--same-inputs");
  exclusive(!c.load.empty(), "--load", !c.replay.empty(), "--replay");
  exclusive(!c.load.empty(), "--load", c.decode_steps > 0, "--decode-steps");

  if (c.poisons(Poison::page0) && std::ranges::count(c.page_ids.ids, 0) > 0) {
    throw UsageError("--page-ids uses page 0, which --poison page0 fills with NaN");
  }
  if (c.soft_cap > 0 && c.soft_cap < 1e-6)
    throw UsageError("--soft-cap is 0 for none, or at least 1e-6");

  const bool own_kernel = c.kernel != Case().kernel;
  exclusive(!c.aiter.empty(), "--aiter", !c.git.empty(), "--git");
  exclusive(own_kernel, "--kernel", !c.git.empty(), "--git");
  if (own_kernel && !c.aiter.empty()) {
    throw UsageError("give --kernel or --aiter, not both; --path NAME picks a file within AITER");
  }
  if (!c.git.empty() && c.path.empty()) throw UsageError("--git needs --path");
  if (c.aiter.empty() && c.git.empty() && !(c.rev.empty() && c.path.empty())) {
    throw UsageError("{} needs --aiter or --git", c.rev.empty() ? "--path" : "--rev");
  }

  const bool guards = c.placement == Placement::guard_end || c.placement == Placement::guard_start;
  if (!guards && (!c.guard.empty() || c.slack != 0 || c.straddle)) {
    throw UsageError("{} needs --placement guard-end or guard-start",
                     c.straddle ? "--straddle" : (c.slack != 0 ? "--slack" : "--guard"));
  }
}

}  // namespace

int64_t Case::calls() const {
  if (!replay.empty()) return std::ssize(replay);
  return decode_steps > 0 ? 1 + decode_steps : n_repeat;
}

std::vector<SeqLen> Case::batch(int64_t call) const {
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

Shape Case::largest_shape() const {
  Shape largest{pad_bs, 0, decode_steps > 0 ? 1 : 0};
  for (const Shape& shape : typed_shapes(*this)) {
    largest = {std::max(largest.bs, shape.bs), std::max(largest.ctx, shape.ctx + decode_steps),
               std::max(largest.qlen, shape.qlen)};
  }
  return largest;
}

bool Case::poisons(Poison what) const { return std::ranges::count(poison, what) > 0; }

void validate(const Case& c) {
  validate_choices(c);
  if (c.load.empty() || !c.seq_lens.empty()) validate_shapes(c);  // Else the files will give them.
}

const std::vector<std::string>& tensor_names() {
  static const std::vector<std::string> names{
      "Q",         "K",         "V",       "O",      "block_table",  "context_lens",
      "qo_indptr", "k_scale",   "v_scale", "causal", "alibi_slopes", "sinks",
      "kv_indptr", "kv_indices"};
  return names;
}

}  // namespace pa
