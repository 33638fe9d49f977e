// Small, slow kernels that take their arguments as AITER's assembly ones do, so that tests reach
// the built-in descriptions of those with no AITER. CMakeLists.txt builds each with its own macros:
//
//   PA_SYMBOL       the kernel's name, from which a description takes its limits
//   PA_FP8          K and V hold the chip's E4M3, with scales; otherwise bf16
//   PA_MASK         a query token does not see later tokens
//   PA_FIXED_QLEN   a sequence's rows start at its number times this; otherwise QTP has them
//   PA_PERSISTENT   takes work lists; PA_PAGE_SCALES then means one scale for a page
//   PA_OVERREAD     reads one element past the rows of the last sequence
//   PA_THREADS      the size of a workgroup, if not 256
//   PA_LOOKALIKE    takes one more argument, which paged attention does not have
#include "kernels/number_formats.hpp"

#ifndef PA_FP8
#define PA_FP8 0
#endif
#ifndef PA_MASK
#define PA_MASK 0
#endif
#ifndef PA_PAGE_SCALES
#define PA_PAGE_SCALES 0
#endif
#ifndef PA_OVERREAD
#define PA_OVERREAD 0
#endif

// In this address space, the compiler keeps a pointer's name as it is in the metadata.
#define PA_GLOBAL __attribute__((address_space(1)))
using Bytes = PA_GLOBAL char*;
using Floats = PA_GLOBAL float*;
using Integers = PA_GLOBAL int*;

#ifdef PA_THREADS
constexpr int threads = PA_THREADS;
#else
constexpr int threads = 256;
#endif
constexpr int head_size = 128;
#if defined(__gfx942__)
constexpr Type fp8 = Type::e4m3fnuz;
#else
constexpr Type fp8 = Type::e4m3;
#endif
constexpr int element_bytes = PA_FP8 ? 1 : 2;
constexpr int group = 16 / element_bytes;

PA_DEVICE float bf16_at(Bytes at) {
  return from_bits(static_cast<unsigned>(*reinterpret_cast<PA_GLOBAL unsigned short*>(at)) << 16);
}

/// One KV head of one sequence. Strides are in bytes.
struct Cache {
  Bytes k;
  Bytes v;
  Floats k_scales;
  Floats v_scales;
  Integers pages;
  unsigned page_stride;
  unsigned head_stride;
  unsigned scale_page_stride;
  unsigned scale_head_stride;
  int kv_head;

  PA_DEVICE int page_size() const { return head_stride / (head_size * element_bytes); }

  PA_DEVICE float value(Bytes data, int page, int index) const {
    const Bytes at =
        data + 1LL * page * page_stride + kv_head * head_stride + index * element_bytes;
    return PA_FP8 ? decode_byte(fp8, *at & 0xff) : bf16_at(at);
  }

  PA_DEVICE float scale(Floats scales, int page, int slot) const {
    if (!PA_FP8) return 1;
    const long long first = (1LL * page * scale_page_stride + kv_head * scale_head_stride) / 4;
    return scales[first + (PA_PAGE_SCALES ? 0 : slot)];
  }

  PA_DEVICE float dot(Bytes q, int token) const {
    const int page = pages[token / page_size()];
    const int slot = token % page_size();
    float sum = 0;
    for (int d = 0; d < head_size; ++d) {
      sum +=
          bf16_at(q + 2 * d) * value(k, page, (d / group * page_size() + slot) * group + d % group);
    }
    return sum * scale(k_scales, page, slot);
  }

  PA_DEVICE float v_at(int token, int d) const {
    const int page = pages[token / page_size()];
    const int slot = token % page_size();
    return value(v, page, (slot / group * head_size + d) * group + slot % group) *
           scale(v_scales, page, slot);
  }
};

struct Softmax {
  float value;  ///< This thread's element of the row.
  float denominator;
};

/// One row over the tokens from `begin` to `end`. The tests' logits are small, so none overflows.
PA_DEVICE Softmax attend(const Cache& cache, Bytes q, float scale, int begin, int end) {
  PA_SHARED float weights[threads];
  Softmax row{0, 0};
  for (int first = begin; first < end; first += threads) {
    const int count = lesser(threads, end - first);
    if (thread_id() < count) {
      weights[thread_id()] = power_of_two(scale * cache.dot(q, first + thread_id()));
    }
    barrier();
    for (int i = 0; i < count && thread_id() < head_size; ++i) {
      row.value += weights[i] * cache.v_at(first + i, thread_id());
      row.denominator += weights[i];
    }
    barrier();
  }
  if (row.denominator > 0) row.value /= row.denominator;
  return row;
}

PA_DEVICE int visible(int ctx, int qlen, int token) {
  return PA_MASK ? ctx - qlen + token + 1 : ctx;
}

PA_DEVICE void store_element(Bytes out, int row, float value) {
  reinterpret_cast<PA_GLOBAL unsigned short*>(out)[row * head_size + thread_id()] = to_bf16(value);
}

#if PA_PERSISTENT

struct WorkItem {
  int sequence;
  int split_row;  ///< -1 for a whole sequence, which goes straight to O.
  int first_token;
  int end_token;
  int first_page;
  int end_page;
  int unused;
  int heads;  ///< The first, and in the upper half the end.
};

// Each argument fills a slot of 16 bytes.
#define PA_POINTER(type, name) type name, long long
#define PA_SCALAR(type, name) type name, int, long long

PA_KERNEL(threads)
PA_SYMBOL(PA_POINTER(Bytes, O), PA_POINTER(Bytes, Q), PA_POINTER(Bytes, K), PA_POINTER(Bytes, V),
          PA_POINTER(Integers, KVIndices), PA_POINTER(Integers, CL), PA_POINTER(Floats, KQ),
          PA_POINTER(Floats, VQ), PA_SCALAR(float, sclg), PA_SCALAR(int, kv_heads),
          PA_SCALAR(unsigned, Qs), PA_SCALAR(unsigned, Bs), PA_SCALAR(unsigned, KVs),
          PA_SCALAR(int, /*mtp*/), PA_SCALAR(int, GQA), PA_POINTER(Integers, /*QOPtr*/),
          PA_POINTER(Integers, KVPtr), PA_POINTER(Integers, WorkPtr),
          PA_POINTER(PA_GLOBAL WorkItem*, WorkInfo), PA_POINTER(Floats, SplitO),
          PA_POINTER(Floats, SplitLSE), PA_SCALAR(unsigned, scale_head_stride),
          PA_SCALAR(unsigned, scale_page_stride)) {
  for (int i = WorkPtr[workgroup_x()]; i < WorkPtr[workgroup_x() + 1]; ++i) {
    const PA_GLOBAL WorkItem& item = WorkInfo[i];
    const int first_head = item.heads & 0xffff;
    const int own_pages = KVPtr[item.sequence];
    const Cache cache{K,
                      V,
                      KQ,
                      VQ,
                      KVIndices + own_pages,
                      Bs,
                      KVs,
                      scale_page_stride,
                      scale_head_stride,
                      first_head / GQA};
    const int begin = (item.first_page - own_pages) * cache.page_size();
    const int end = (item.end_page - own_pages) * cache.page_size();
    const int qlen = item.end_token - item.first_token;
    for (int token = 0; token < qlen; ++token) {
      for (int head = first_head; head < item.heads >> 16; ++head) {
        const Bytes q = Q + (item.first_token + token) * Qs + head * 2 * head_size;
        const Softmax row =
            attend(cache, q, sclg, begin, lesser(end, visible(CL[item.sequence], qlen, token)));
        if (thread_id() >= head_size) continue;
        if (item.split_row < 0) {
          store_element(O, (item.first_token + token) * kv_heads * GQA + head, row.value);
          continue;
        }
        const int split_row = (item.split_row + token) * kv_heads * GQA + head;
        SplitO[split_row * head_size + thread_id()] = row.value;
        SplitLSE[split_row] = log_base_two(row.denominator) * 0.69314718F;
      }
    }
  }
}

#else

PA_KERNEL(threads)
PA_SYMBOL(Bytes O, Bytes Q, Bytes K, Bytes V, Integers BT, Integers CL, Floats KQ, Floats VQ,
          float sclg, int mblk, int batch, unsigned Qs, unsigned Bs, unsigned KVs,
#if !PA_FIXED_QLEN
          Integers QTP,
#endif
#if PA_LOOKALIKE
          [[maybe_unused]] unsigned Cs,
#endif
          int GQA) {
  const int kv_heads = batch;
  const int sequence = workgroup_y();
#if PA_FIXED_QLEN
  const int first_token = sequence * PA_FIXED_QLEN;
  const int qlen = PA_FIXED_QLEN;
#else
  const int first_token = QTP[sequence];
  const int qlen = QTP[sequence + 1] - first_token;
#endif
  const unsigned scale_bytes = KVs / (head_size * element_bytes) * 4;
  const Cache cache{K,
                    V,
                    KQ,
                    VQ,
                    BT + sequence * mblk,
                    Bs,
                    KVs,
                    kv_heads * scale_bytes,
                    scale_bytes,
                    workgroup_x()};
  // What it reads changes the last bits of the output.
  const float nudge = PA_OVERREAD && Q[(first_token + qlen) * Qs] != 0 ? 1.002F : 1;
  for (int token = 0; token < qlen; ++token) {
    for (int head = workgroup_x() * GQA; head < (workgroup_x() + 1) * GQA; ++head) {
      const Bytes q = Q + (first_token + token) * Qs + head * 2 * head_size;
      const Softmax row = attend(cache, q, sclg, 0, visible(CL[sequence], qlen, token));
      if (thread_id() >= head_size) continue;
      store_element(O, (first_token + token) * kv_heads * GQA + head, row.value * nudge);
    }
  }
}

#endif
