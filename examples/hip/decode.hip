// A decode kernel to learn the tool with: bf16, heads of 128, one query token in each sequence.
// docs/your-own-kernel.md takes it from here to a sweep table.
#include "kernels/number_formats.hpp"

using Bf16 = unsigned short;
constexpr int head_size = 128;
constexpr int threads = head_size;

PA_DEVICE float widen(Bf16 value) { return from_bits(static_cast<unsigned>(value) << 16); }

/// One workgroup for each sequence (x) and query head (y). K and V are [pages, block_size,
/// kv_heads, head_size]. A thread takes one token for the logits, and then one element for the
/// output.
PA_KERNEL(threads)
decode(Bf16* out, const Bf16* q, const Bf16* k, const Bf16* v, const int* block_table,
       const int* context_lens, int table_width, int block_size, int q_heads, int kv_heads,
       float scale_log2) {
  PA_SHARED float logits[threads];
  PA_SHARED long long starts[threads];
  const int me = thread_id();
  const long long sequence = workgroup_x();
  const long long row = (sequence * q_heads + workgroup_y()) * head_size;
  const int kv_head = workgroup_y() / (q_heads / kv_heads);
  const int length = context_lens[sequence];

  float peak = minus_infinity();
  float total = 0;
  float mixed = 0;
  for (int first = 0; first < length; first += threads) {
    const int token = first + me;
    if (token < length) {
      const long long page = block_table[sequence * table_width + token / block_size];
      const long long start =
          ((page * block_size + token % block_size) * kv_heads + kv_head) * head_size;
      float dot = 0;
      for (int i = 0; i < head_size; ++i) dot += widen(q[row + i]) * widen(k[start + i]);
      logits[me] = dot * scale_log2;
      starts[me] = start;
    }
    barrier();
    for (int i = 0; i < lesser(threads, length - first); ++i) {
      const float new_peak = greater(peak, logits[i]);
      const float fade = power_of_two(peak - new_peak);
      const float weight = power_of_two(logits[i] - new_peak);
      total = total * fade + weight;
      mixed = mixed * fade + weight * widen(v[starts[i] + me]);
      peak = new_peak;
    }
    barrier();
  }
  out[row + me] = to_bf16(length > 0 ? mixed / total : 0);
}
