// A slow kernel of our own, with the names and the signatures that the built-in description of
// vLLM's ROCm paged attention knows. Its first launch does all the work, for one KV head.
//   -DEXTRA=,int       gives it a signature that is not known
//   -DEVERY_SEQUENCE   also writes the first row of each prefill
//   -DV_GAIN=1.04F     gets a scale wrong
//   -DMORE_INSTANCES   adds two, of which the one for 13 heads is wrong
#include "kernels/number_formats.hpp"

#ifndef EXTRA
#define EXTRA
#endif
#ifndef V_GAIN
#define V_GAIN 1.0F
#endif

namespace vllm {
enum class Fp8KVCacheDataType {};
}

#define GLOBAL __attribute__((global, amdgpu_flat_work_group_size(1, 256)))

PA_DEVICE float widen(_Float16 value) { return value; }
PA_DEVICE float widen(unsigned char code) { return __builtin_amdgcn_cvt_f32_fp8(code, 0); }

template <class T, class Cache, vllm::Fp8KVCacheDataType IsScaled, class Out, int Page, int Head,
          int, bool, int Gqa>
GLOBAL void paged_attention_ll4mi_QKV_mfma16_kernel(
    const T* q, const Cache* k, const Cache* v, int, float scale, const int* table,
    const int* lengths, const int* starts, int width, const float*, int q_stride, int page_stride,
    int, float*, float*, T*, Out* out, int, const float* k_scale, const float* v_scale EXTRA) {
  constexpr int group = 16 / sizeof(Cache);
  const int sequence = workgroup_x();
  const int me = thread_id();
#ifndef EVERY_SEQUENCE
  if (starts[sequence + 1] - starts[sequence] != 1) return;
#endif
  if (workgroup_y() > 0 || me >= Head || lengths[sequence] == 0) return;
  const bool is_scaled = static_cast<int>(IsScaled) != 0;
  for (int head = 0; head < Gqa; ++head) {
    const T* query = q + 1LL * starts[sequence] * q_stride + head * Head;
    float total = 0;
    float mixed = 0;
    for (int token = 0; token < lengths[sequence]; ++token) {
      const long long page = 1LL * table[sequence * width + token / Page] * page_stride;
      float dot = 0;
      for (int i = 0; i < Head; ++i)
        dot += query[i] * widen(k[page + (i / group * Page + token % Page) * group + i % group]);
      const float weight = power_of_two(dot * scale * (is_scaled ? *k_scale : 1) * 1.44269504F);
      total += weight;
      mixed += weight * widen(v[page + me * Page + token % Page]);
    }
    out[(starts[sequence] * Gqa + head) * Head + me] =
        mixed / total * (is_scaled ? *v_scale : 1) * V_GAIN * (Gqa == 13 ? 2 : 1);
  }
}

template <class T, class Out, int, int, int, int>
GLOBAL void paged_attention_ll4mi_reduce_kernel(Out*, const float*, const float*, const T*,
                                                const int*, const int*, int, const float*) {}

#define INSTANCE(Cache, is_scaled, page, gqa)                                                      \
  template GLOBAL void paged_attention_ll4mi_QKV_mfma16_kernel<                                    \
      _Float16, Cache, vllm::Fp8KVCacheDataType{is_scaled}, _Float16, page, 64, 256, false, gqa>(  \
      const _Float16*, const Cache*, const Cache*, int, float, const int*, const int*, const int*, \
      int, const float*, int, int, int, float*, float*, _Float16*, _Float16*, int, const float*,   \
      const float* EXTRA);

INSTANCE(_Float16, 0, 32, 5)
INSTANCE(unsigned char, 1, 32, 5)
#ifdef MORE_INSTANCES
INSTANCE(_Float16, 0, 32, 13)
INSTANCE(_Float16, 0, 16, 11)
#endif
template GLOBAL void paged_attention_ll4mi_reduce_kernel<_Float16, _Float16, 64, 64, 256, 1>(
    _Float16*, const float*, const float*, const _Float16*, const int*, const int*, int,
    const float*);
