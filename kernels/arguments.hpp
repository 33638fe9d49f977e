// The bundled kernel's arguments. descriptions/bundled.toml fills them, member by member.
#pragma once

#include "kernels/number_formats.hpp"

struct Batch {
  const char* q;
  const float* q_scale;  ///< Null when the type has none.
  char* out;
  float* log_sum_exp;  ///< Null when it is not wanted.
  const int* block_table;
  const int* context_lens;
  const int* qo_indptr;
  long long q_stride;  ///< Elements between tokens.
  Type q_type;
  Type out_type;
  int table_width;
  int q_heads;
  int gqa;
  int page_size;
  int tile;  ///< Rows of Q in a workgroup, and KV tokens in a step: 32, 16, 8 or 4.
};

/// An index that a layout may store in groups: i lies at i / group * outer + i % group * inner.
struct Axis {
  int group;
  int outer;
  int inner;

  PA_DEVICE int at(int i) const { return i / group * outer + i % group * inner; }
};

/// K or V. Strides are in elements.
struct Cache {
  const char* data;
  const float* scales;  ///< Null when the type has none.
  long long page_stride;
  long long head_stride;
  Axis slot;
  Axis dim;
  int scale_page_stride;
  int scale_head_stride;
  int scale_slot_stride;
  Type type;
  int head_size;
};

struct Variant {
  const int* causal;    ///< By sequence.
  const float* slopes;  ///< By head; null without ALiBi.
  const float* sinks;   ///< By head; null without sinks.
  float scale;
  float soft_cap;  ///< 0 for none.
  int window;      ///< 0 for none.
  int ranks;       ///< Token i stands at i * ranks + rank in the whole sequence.
  int rank;
};

/// With more than one part, each writes its result here and pa_merge combines them.
struct Split {
  float* out;      ///< [tokens, heads, parts, V's head size]
  float* log_sum;  ///< [tokens, heads, parts]: log2 of the part's softmax denominator.
  int parts;
};
