// Each matrix instruction with each kind of user straight after it, so that the compiler's s_nop
// shows the wait states between them. These are never run.
#include "kernels/portable.hpp"

template <class T, int Count>
using Vector = T __attribute__((ext_vector_type(Count)));

using Half4 = Vector<_Float16, 4>;
using Half8 = Vector<_Float16, 8>;
using Float2 = Vector<float, 2>;
using Float4 = Vector<float, 4>;
using Int8 = Vector<int, 8>;

template <class Factor, class Sum>
struct Operands {
  Factor a;
  Factor b;
  Sum c;
};

/// As many of its first bytes as fit.
template <class To, class From>
PA_DEVICE To start_of(From from) {
  To to{};
  __builtin_memcpy(&to, &from, lesser(sizeof to, sizeof from));
  return to;
}

#define PA_USER(name, Factor, Sum, statement)      \
  PA_KERNEL(64) name(Operands<Factor, Sum>* all) { \
    auto [a, b, c] = all[thread_id()];             \
    Sum& out = all[thread_id() + 64].c;            \
    statement;                                     \
  }

#define PA_USERS(name, Factor, Sum, d)                                     \
  PA_USER(name##_stored, Factor, Sum, out = d)                             \
  PA_USER(name##_added, Factor, Sum, out = d + 1)                          \
  PA_USER(name##_as_factor, Factor, Sum, a = start_of<Factor>(d); out = d) \
  PA_USER(name##_as_sum, Factor, Sum, c = d; out = d)                      \
  PA_USER(name##_as_part_of_a_sum, Factor, Sum,                            \
          out = start_of<Sum>(__builtin_amdgcn_mfma_f32_16x16x16f16(       \
              start_of<Half4>(a), start_of<Half4>(b), start_of<Float4>(d), 0, 0, 0)))

#define PA_MATRIX(name, Factor, Element, count) \
  using Sum_##name = Vector<Element, count>;    \
  PA_USERS(name, Factor, Sum_##name, __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0))

PA_MATRIX(f32_32x32x1f32, float, float, 32)
PA_MATRIX(f32_16x16x1f32, float, float, 16)
PA_MATRIX(f32_4x4x1f32, float, float, 4)
PA_MATRIX(f32_32x32x2f32, float, float, 16)
PA_MATRIX(f32_16x16x4f32, float, float, 4)
PA_MATRIX(f32_32x32x4f16, Half4, float, 32)
PA_MATRIX(f32_16x16x4f16, Half4, float, 16)
PA_MATRIX(f32_4x4x4f16, Half4, float, 4)
PA_MATRIX(f32_32x32x8f16, Half4, float, 16)
PA_MATRIX(f32_16x16x16f16, Half4, float, 4)
PA_MATRIX(f32_16x16x32_fp8_fp8, long, float, 4)
PA_MATRIX(f32_32x32x16_fp8_fp8, long, float, 16)
PA_MATRIX(i32_16x16x32_i8, long, int, 4)
PA_MATRIX(f64_16x16x4f64, double, double, 4)
PA_USERS(f64_4x4x4, double, double, __builtin_amdgcn_mfma_f64_4x4x4f64(a, b, c, 0, 0, 0))

#if defined(__gfx950__)
PA_MATRIX(f32_16x16x32_f16, Half8, float, 4)
PA_MATRIX(f32_32x32x16_f16, Half8, float, 16)
PA_USERS(fp8, Int8, Float4,
         __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(a, b, c, 0, 0, 0, 0, 0, 0))
PA_USERS(fp4, Int8, Float4,
         __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(a, b, c, 4, 4, 0, 0, 0, 0))
#else
PA_MATRIX(f32_16x16x8_xf32, Float2, float, 4)
PA_MATRIX(f32_32x32x4_xf32, Float2, float, 16)
#endif
