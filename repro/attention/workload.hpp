// The fields of a case that mean the same on every kernel and chip, so that a Case and the Problem
// made from it can share them. Each is one row of the table in case/fields.cpp, which documents it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pa {

enum class Pattern { probes, uniform, normal, first, last, mask_edges, halves };
enum class Poison { k_tail, v_tail, scale_tail, page0, unused_pages, registers, scratch, garbage };
enum class CheckLevel { off, sample, full };

struct SeqLen {
  int64_t q = 0;
  int64_t kv = 0;  ///< Query tokens included.
  bool operator==(const SeqLen&) const = default;
};

/// The sequences of one call.
using Batch = std::vector<SeqLen>;

int64_t query_tokens_in(const Batch& batch);
int64_t pages_in(const Batch& batch, int64_t block_size);

/// A batch of equal sequences.
struct Shape {
  int64_t bs = 0;
  int64_t ctx = 0;
  int64_t qlen = 0;
  bool operator==(const Shape&) const = default;
};

/// The calls from `first` up to, but not including, `end`.
struct CallRange {
  int64_t first = 0;
  int64_t end = 0;
};

struct Workload {
  int64_t bs = 128;
  int64_t ctx = 6724;
  int64_t qlen = 3;
  std::vector<SeqLen> seq_lens;
  int64_t pad_bs = 0;
  int64_t spare_seqs = 0;
  int64_t num_q_heads = 8;
  int64_t num_kv_heads = 1;
  int64_t head_size = 128;
  int64_t v_head_size = 0;  ///< Ask v_size().
  bool mla = false;
  int64_t q_stride = 0;
  int64_t k_stride = 0;
  int64_t v_stride = 0;
  int64_t k_scale_stride = 0;
  int64_t v_scale_stride = 0;
  std::vector<std::string> int64;

  std::optional<double> softmax_scale;  ///< Ask logit_scale().
  bool lse = false;
  int64_t cp_ranks = 1;
  int64_t cp_rank = 0;
  std::vector<int64_t> non_causal_seqs;
  int64_t window = 0;
  double soft_cap = 0;
  bool alibi = false;
  bool sinks = false;
  int64_t kv_splits = 1;

  int64_t block_size = 16;
  int64_t table_width = 0;
  int64_t table_pad = 0;
  std::vector<Poison> poison;

  int64_t n_repeat = 5;
  std::vector<Shape> replay;
  int64_t decode_steps = 0;
  bool same_inputs = false;
  int64_t first_call = 0;
  bool mix = false;
  double duration = 0;

  Pattern inputs = Pattern::probes;
  int64_t seed = 0;

  CheckLevel check = CheckLevel::sample;
  std::optional<double> atol;
  std::optional<double> rtol;

  int64_t gqa() const { return num_q_heads / num_kv_heads; }
  /// Elements in a head of V and of the output.
  int64_t v_size() const { return v_head_size > 0 ? v_head_size : head_size; }
  double logit_scale() const;
  bool poisons(Poison what) const;
  /// True when the slots after a sequence's last token hold NaN or garbage.
  bool poisons_tails() const;
  /// True when a page holds the same in every call, wherever its sequence ends.
  bool has_steady_pool() const { return decode_steps == 0 && !poisons_tails(); }
  bool has_kv_stride() const { return k_stride > 0 || v_stride > 0; }
  bool has_scale_stride() const { return k_scale_stride > 0 || v_scale_stride > 0; }

  /// With a duration, more than there will be time for.
  int64_t calls() const;
  CallRange all_calls() const { return {first_call, first_call + calls()}; }
  /// That of call number `call`, unless the sequences are given one by one.
  Shape shape(int64_t call) const;
  /// The sequences of call number `call`, padding included.
  Batch batch(int64_t call) const;
  /// The calls whose batches stand for all of `range`. Any other repeats one of them, lies
  /// between two in a row of decode steps, or is drawn from below call 0 by `mix`.
  std::vector<int64_t> distinct_calls(CallRange range) const;

  /// The batches as typed: one shape for each distinct kind of sequence, before any padding.
  std::vector<Shape> typed_shapes() const;
  /// Each field's largest value in any sequence of any call.
  Shape largest_shape() const;
  int64_t longest_query(CallRange range) const;
};

}  // namespace pa
