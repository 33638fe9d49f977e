// A specimen is the bundled kernel built with one of these defects. Each is a single line of
// paged_attention.hip, and none looks at the batch size or the call number.
#pragma once

#include "kernels/portable.hpp"

enum class Defect {
  none,
  q_overread,
  q_underread,
  kv_offset_32,
  lost_carry,
  unmasked_tail,
  table_overread,
  output_overwrite,
  empty_sequence,
  unwritten_rows,
  causal_off_by_one,
  window_off_by_one,
  ignored_soft_cap,
  missed_rescale,
  missing_barrier,
  missing_wait,
  workgroup_race,
  dirty_scratch,
  endless_loop,
  missing_mask,
  wrong_lse,
};

#ifndef PA_DEFECT
#define PA_DEFECT none
#endif

PA_DEVICE constexpr bool has(Defect defect) { return defect == Defect::PA_DEFECT; }
