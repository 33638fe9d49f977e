/* The entry point of a CPU kernel for `pa-repro --kernel libmine.so`.
 *
 * A library that exports pa_host_attention() needs no description. One that takes other types,
 * layouts or features exports any `void name(const void* arguments)` and comes with a description,
 * whose `args` are then the members of the struct that `arguments` points to.
 */
#ifndef PA_HOST_H
#define PA_HOST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pa_host_type { PA_HOST_BF16, PA_HOST_FP16, PA_HOST_FP32 };

/* Causal attention. Query token j of a sequence sees KV tokens 0 to ctx - qlen + j, and query head
 * h uses KV head h / (num_q_heads / num_kv_heads). Lengths may be 0. A tensor is aligned only to
 * the size of its elements. */
struct pa_host_call {
  void* out;                   /* [tokens, num_q_heads, head_size] */
  const void* q;               /* the same */
  const void* k;               /* [pages, block_size, num_kv_heads, head_size] */
  const void* v;               /* the same */
  const int32_t* block_table;  /* [num_seqs, table_width] */
  const int32_t* context_lens; /* [num_seqs]; query tokens included */
  const int32_t* qo_indptr;    /* [num_seqs + 1]; each sequence's first token in q and out */
  int32_t num_seqs;
  int32_t num_q_heads;
  int32_t num_kv_heads;
  int32_t head_size;
  int32_t block_size;
  int32_t table_width;
  int32_t type; /* A pa_host_type, of out, q, k and v alike. */
  float scale;  /* Of the logits. */
};

/* It may use threads, and must have finished when it returns. */
void pa_host_attention(const struct pa_host_call* call);

#ifdef __cplusplus
}
#endif

#endif
