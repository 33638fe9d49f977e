// The bundled kernel with a defect that needs overlap: every launch notes its output in one global
// variable, and a workgroup that finds another launch's there traps.
#define pa_attention sound_attention
#include "kernels/paged_attention.hip"
#undef pa_attention

__device__ char* volatile workspace_owner;

PA_KERNEL(threads) pa_attention(Batch batch, Cache k, Cache v, Variant variant, Split split) {
  PA_SHARED Shared shared;
  workspace_owner = batch.out;
  Workgroup(shared, batch, variant, split, k.head_size, v.head_size).run(k, v);
  if (workspace_owner != batch.out) __trap();
}
