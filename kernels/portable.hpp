// The little of HIP that the bundled kernels need, from compiler builtins alone, so that the same
// source builds with plain clang for AMD and with nvcc for NVIDIA.
#pragma once

#if defined(__NVCC__)

#define PA_KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void
#define PA_DEVICE __device__ __forceinline__
#define PA_SHARED __shared__

PA_DEVICE int thread_id() { return threadIdx.x; }
PA_DEVICE int workgroup_x() { return blockIdx.x; }
PA_DEVICE int workgroup_y() { return blockIdx.y; }
PA_DEVICE int workgroup_z() { return blockIdx.z; }
PA_DEVICE void barrier() { __syncthreads(); }

/// These chips wait for a load by themselves.
PA_DEVICE float read_without_wait(const float& shared) { return shared; }

PA_DEVICE float from_bits(unsigned bits) { return __uint_as_float(bits); }
PA_DEVICE unsigned to_bits(float value) { return __float_as_uint(value); }
PA_DEVICE float power_of_two(float x) { return exp2f(x); }
PA_DEVICE float log_base_two(float x) { return log2f(x); }
PA_DEVICE float from_fp16(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
PA_DEVICE unsigned short to_fp16(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

#else

#define PA_KERNEL(threads) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, threads))) void
#define PA_DEVICE __attribute__((device, always_inline)) inline
#define PA_SHARED __attribute__((shared))

PA_DEVICE int thread_id() { return static_cast<int>(__builtin_amdgcn_workitem_id_x()); }
PA_DEVICE int workgroup_x() { return static_cast<int>(__builtin_amdgcn_workgroup_id_x()); }
PA_DEVICE int workgroup_y() { return static_cast<int>(__builtin_amdgcn_workgroup_id_y()); }
PA_DEVICE int workgroup_z() { return static_cast<int>(__builtin_amdgcn_workgroup_id_z()); }
PA_DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/// The compiler does not see a load in inline assembly, and so puts no wait after it. The pause
/// that stands in for one is usually long enough.
PA_DEVICE float read_without_wait(const float& shared) {
  const auto address = static_cast<unsigned>(reinterpret_cast<unsigned long long>(&shared));
  float value = 0;
  asm volatile("ds_read_b32 %0, %1\n .rept 16\n s_nop 15\n .endr"
               : "+v"(value)
               : "v"(address)
               : "memory");
  return value;
}

PA_DEVICE float from_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }
PA_DEVICE unsigned to_bits(float value) { return __builtin_bit_cast(unsigned, value); }
PA_DEVICE float power_of_two(float x) { return __builtin_amdgcn_exp2f(x); }
PA_DEVICE float log_base_two(float x) { return __builtin_amdgcn_logf(x); }
PA_DEVICE float from_fp16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
PA_DEVICE unsigned short to_fp16(float value) {
  return __builtin_bit_cast(unsigned short, static_cast<_Float16>(value));
}

#endif

template <class T>
PA_DEVICE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
PA_DEVICE T greater(T a, T b) {
  return a < b ? b : a;
}

PA_DEVICE float minus_infinity() { return from_bits(0xff800000U); }
