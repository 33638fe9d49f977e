// Kernels that compute nothing, with the kinds of argument and of name that descriptions must
// handle.
#include "kernels/portable.hpp"

struct Mixed {
  char small;
  const int* pointer;
  short tail;
};

/// Faults unless each argument arrives as description_test.cpp describes it.
PA_KERNEL(64)
probe([[maybe_unused]] void* out, int count, Mixed mixed, const int* const* table, double real) {
  if (count != 7 || mixed.small != -3 || mixed.tail != 9 || real != 0.25 ||
      table[1] != mixed.pointer || mixed.pointer[2] != 41) {
    *static_cast<volatile int*>(nullptr) = 1;
  }
}

PA_KERNEL(64) tile_160(float* out) {
  PA_SHARED float tile[160];
  tile[thread_id()] = out[0];
  barrier();
  out[1] = tile[1];
}

PA_KERNEL(64) dynamic_tile(float* out) {
  extern PA_SHARED float sized_at_launch[];
  sized_at_launch[thread_id()] = out[0];
  barrier();
  out[1] = sized_at_launch[1];
#ifndef __NVCC__  // The metadata tells of dynamic LDS only where hidden arguments are used.
  out[2] = *(const float*)__builtin_amdgcn_implicitarg_ptr();
#endif
}

PA_KERNEL(64) named(double* out, int count, int pad, double real) { *out = count + pad + real; }

#ifdef __NVCC__
#define GLOBAL __global__
#else
#define GLOBAL __attribute__((global))
#endif

template <int Size>
GLOBAL void instance(int* out) {
  *out = Size;
}
template GLOBAL void instance<16>(int*);
template GLOBAL void instance<160>(int*);
