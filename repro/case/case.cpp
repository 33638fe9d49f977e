#include "repro/case/case.hpp"

#include <algorithm>

#include "repro/case/fields.hpp"
#include "support/bytes.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

constexpr int64_t largest_index = INT32_MAX;  // Tables and lengths are 32-bit.

void validate_heads(const Case& c) {
  if (c.mla && c.num_kv_heads != 1)
    throw UsageError("--mla has one KV head, not --num-kv-heads {}", c.num_kv_heads);
  if (c.mla && c.v_size() > c.head_size) {
    throw UsageError(
        "with --mla V is a part of K, so --v-head-size {} cannot exceed --head-size {}", c.v_size(),
        c.head_size);
  }
  if (c.num_q_heads % c.num_kv_heads != 0) {
    throw UsageError("--num-q-heads {} is not a multiple of --num-kv-heads {}", c.num_q_heads,
                     c.num_kv_heads);
  }
  if (c.cp_rank >= c.cp_ranks)
    throw UsageError("--cp-rank {} is not below --cp-ranks {}", c.cp_rank, c.cp_ranks);
}

void validate_strides(const Case& c) {
  if (c.q_stride != 0 && c.q_stride < c.num_q_heads * c.head_size) {
    throw UsageError("--q-stride {} is less than --num-q-heads times --head-size, {}", c.q_stride,
                     c.num_q_heads * c.head_size);
  }
  if (c.mla && (c.v_stride > 0 || c.v_scale_stride > 0))
    throw UsageError("with --mla V is a part of K, so it has no strides of its own");
}

void validate_shapes(const Case& c) {
  validate_heads(c);
  for (const Shape& shape : c.typed_shapes()) {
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
  if (largest.ctx * c.cp_ranks > largest_index ||
      (c.seq_lens.empty() && c.replay.empty() && largest.bs * largest.qlen > largest_index)) {
    throw UsageError("--bs, --qlen and --ctx ask for more than 2^31 - 1 tokens");
  }
  if (const int64_t pages = ceil_div(largest.ctx, c.block_size);
      c.table_width != 0 && c.table_width < pages) {
    throw UsageError("--table-width {} is too narrow: --ctx {} at --block-size {} needs {} entries",
                     c.table_width, largest.ctx, c.block_size, pages);
  }
  validate_strides(c);
  for (const int64_t sequence : c.non_causal_seqs) {
    if (sequence >= largest.bs) {
      throw UsageError("--non-causal-seqs names sequence {}, and the batch has 0 to {}", sequence,
                       largest.bs - 1);
    }
  }
}

/// Each size that `--fit` may yet choose takes the value that rules out the least, so that only
/// what was given can contradict itself.
Case most_lenient(Case c) {
  const auto is_open = [&](const char* name) { return field(name).is_left_to_fit(c); };
  if (is_open("bs")) c.bs = c.non_causal_seqs.empty() ? 1 : c.non_causal_seqs.back() + 1;
  if (is_open("qlen")) c.qlen = 1;
  if (is_open("ctx")) c.ctx = c.qlen;
  if (is_open("num-q-heads")) c.num_q_heads = c.num_kv_heads;
  if (is_open("head-size")) c.head_size = c.mla ? std::max<int64_t>(c.v_head_size, 1) : 1;
  if (is_open("v-head-size")) c.v_head_size = 0;
  if (is_open("cp-ranks")) c.cp_ranks = c.cp_rank + 1;
  if (is_open("block-size")) c.block_size = largest_index;
  return c;
}

void exclusive(bool first, const char* first_flag, bool second, const char* second_flag) {
  if (first && second) throw UsageError("give {} or {}, not both", first_flag, second_flag);
}

void validate_stress(const Case& c) {
  exclusive(c.mix, "--mix", !c.replay.empty(), "--replay");
  exclusive(c.mix, "--mix", !c.seq_lens.empty() && c.load.empty(), "--seq-lens");
  exclusive(c.mix, "--mix", !c.load.empty(), "--load");
  exclusive(c.mix, "--mix", c.same_inputs, "--same-inputs");
  exclusive(c.mix, "--mix", c.decode_steps > 0, "--decode-steps");
  exclusive(c.duration > 0, "--duration", !c.replay.empty(), "--replay");
  exclusive(c.duration > 0, "--duration", c.decode_steps > 0, "--decode-steps");
  exclusive(c.first_call > 0, "--first-call", c.decode_steps > 0, "--decode-steps");
  if (!c.replay.empty() && c.first_call >= std::ssize(c.replay)) {
    throw UsageError("--first-call is {}, and --replay has calls 0 to {}", c.first_call,
                     c.replay.size() - 1);
  }
  if (c.placement == Placement::torch && (c.duration > 0 || !c.is_serialised())) {
    throw UsageError(
        "--placement torch keeps every call's tensors, and their addresses depend on all earlier "
        "calls, so it takes no --duration, --streams, --sync-every or --graph");
  }
  if (c.calls_in_a_window() == 1) return;
  if (!c.has_steady_pool() || c.poisons(Poison::unused_pages)) {
    throw UsageError("{} changes the pool from call to call, so the calls cannot overlap",
                     c.decode_steps > 0 ? "--decode-steps" : "--poison of tails or unused pages");
  }
  if (!c.dump.empty())
    throw UsageError("--dump needs calls that do not overlap; add it to the command of a failure");
}

void validate_choices(const Case& c) {
  exclusive(!c.replay.empty(), "--replay", !c.seq_lens.empty(), "--seq-lens");
  exclusive(!c.replay.empty(), "--replay", c.decode_steps > 0, "--decode-steps");
  exclusive(!c.replay.empty(), "--replay", c.same_inputs, "--same-inputs");
  exclusive(c.decode_steps > 0, "--decode-steps", c.same_inputs, "--same-inputs");
  exclusive(!c.load.empty(), "--load", !c.replay.empty(), "--replay");
  exclusive(!c.load.empty(), "--load", c.decode_steps > 0, "--decode-steps");
  exclusive(!c.load.empty(), "--load", c.fit, "--fit");
  exclusive(c.cp_ranks > 1, "--cp-ranks", c.window > 0, "--window");
  exclusive(c.cp_ranks > 1, "--cp-ranks", c.alibi, "--alibi");

  if (c.poisons(Poison::page0) && std::ranges::count(c.page_ids.ids, 0) > 0) {
    throw UsageError("--page-ids uses page 0, which --poison page0 fills with NaN");
  }
  if (c.soft_cap > 0 && c.soft_cap < 1e-6)
    throw UsageError("--soft-cap is 0 for none, or at least 1e-6");
  if (c.softmax_scale && *c.softmax_scale < 1e-4)
    throw UsageError("--softmax-scale is at least 0.0001");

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

  if (has_guards(c.placement)) return;
  for (const char* name : {"straddle", "slack", "guard"}) {
    if (field(name).is_default(c)) continue;
    throw UsageError("--{} needs --placement guard-end or guard-start", name);
  }
}

}  // namespace

Case default_case(bool mla) {
  Case c;
  if (!mla) return c;
  c.mla = true;
  c.head_size = 576;
  c.v_head_size = 512;
  c.block_size = 1;
  return c;
}

bool operator==(const Case& a, const Case& b) {
  return std::ranges::all_of(fields(),
                             [&](const Field& each) { return each.get(a) == each.get(b); });
}

void validate(const Case& c) {
  validate_choices(c);
  validate_stress(c);
  if (!c.load.empty() && c.seq_lens.empty()) return;  // The files will give the shapes.
  validate_shapes(c.fit ? most_lenient(c) : c);
}

}  // namespace pa
