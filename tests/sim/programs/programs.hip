// One kernel for each program. A workgroup sees only its own part of the input.
#include "programs.hpp"

using namespace programs;

#define PA_KERNEL(name)                                                                        \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void       \
  run_##name(const Input* in, u64* out) {                                                      \
    const u32 first = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x(); \
    const u32 thread = __builtin_amdgcn_workitem_id_x();                                       \
    out[first + thread] = name(in + first, thread);                                            \
  }

PA_PROGRAMS(PA_KERNEL)
