/* Paged attention on the CPU, behind the entry point of pa_host.h.
 *
 *   cc -O2 -shared -fPIC -I kernels examples/host/attention.c -o libattention.so -lm
 *
 * _Float16 needs GCC 12 or clang 15 on x86-64.
 */
#include <math.h>
#include <string.h>

#include "pa_host.h"

static float load(const struct pa_host_call* call, const void* tensor, int64_t index) {
  if (call->type == PA_HOST_FP32) return ((const float*)tensor)[index];
  if (call->type == PA_HOST_FP16) return (float)((const _Float16*)tensor)[index];
  const uint32_t bits = (uint32_t)((const uint16_t*)tensor)[index] << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static void store(const struct pa_host_call* call, int64_t index, float value) {
  if (call->type == PA_HOST_FP32) {
    ((float*)call->out)[index] = value;
  } else if (call->type == PA_HOST_FP16) {
    ((_Float16*)call->out)[index] = (_Float16)value;
  } else {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    ((uint16_t*)call->out)[index] = (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }
}

/* One head of one query token, which sees the first `visible` tokens in `pages`. */
static void attend(const struct pa_host_call* call, const int32_t* pages, int visible,
                   int64_t token, int head) {
  const int size = call->head_size;
  const int kv_head = head / (call->num_q_heads / call->num_kv_heads);
  const int64_t row = (token * call->num_q_heads + head) * size;
  float mixed[size];
  memset(mixed, 0, sizeof mixed);
  float peak = -INFINITY;
  float total = 0;
  for (int position = 0; position < visible; ++position) {
    const int64_t page = pages[position / call->block_size];
    const int64_t slot = page * call->block_size + position % call->block_size;
    const int64_t start = (slot * call->num_kv_heads + kv_head) * size;
    float logit = 0;
    for (int i = 0; i < size; ++i) {
      logit += load(call, call->q, row + i) * load(call, call->k, start + i);
    }
    logit *= call->scale;
    const float new_peak = fmaxf(peak, logit);
    const float fade = expf(peak - new_peak);
    const float weight = expf(logit - new_peak);
    total = total * fade + weight;
    for (int i = 0; i < size; ++i) {
      mixed[i] = mixed[i] * fade + weight * load(call, call->v, start + i);
    }
    peak = new_peak;
  }
  for (int i = 0; i < size; ++i) store(call, row + i, visible > 0 ? mixed[i] / total : 0);
}

void pa_host_attention(const struct pa_host_call* call) {
  for (int64_t sequence = 0; sequence < call->num_seqs; ++sequence) {
    const int32_t* pages = call->block_table + sequence * call->table_width;
    const int end = call->qo_indptr[sequence + 1];
    for (int token = call->qo_indptr[sequence]; token < end; ++token) {
      const int visible = call->context_lens[sequence] - (end - 1 - token);
      for (int head = 0; head < call->num_q_heads; ++head)
        attend(call, pages, visible, token, head);
    }
  }
}
