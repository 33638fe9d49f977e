// VOP3P: two elements at a time, mixed precision, dot products, and moves to and from AGPRs.
#include "sim/isa/floating.hpp"
#include "sim/isa/lanewise.hpp"

namespace pa::sim {
namespace {

template <class Result>
Result v_fma_mix(Mixed a, Mixed b, Mixed c) {
  return std::fma(a.value, b.value, c.value);
}

/// OP_SEL alone picks a word of each source.
Pair<u32> v_pk_mov(Pair<u32> a, Pair<u32> b) { return {a.low, b.low}; }

template <class T, class Sum>
i64 exact_dot2(Pair<T> a, Pair<T> b, Sum sum) {
  return i64{a.low} * b.low + i64{a.high} * b.high + sum;
}

template <class T, class Sum>
Sum dot2_wrapping(Pair<T> a, Pair<T> b, Sum sum) {
  return static_cast<Sum>(exact_dot2(a, b, sum));
}

template <class T, class Sum>
Sum dot2_saturating(Pair<T> a, Pair<T> b, Sum sum) {
  return saturate<Sum>(exact_dot2(a, b, sum));
}

template <auto Function>
constexpr Semantics both = lanes<packed<Function>>;

template <auto Function, auto Saturating>
constexpr Semantics both_or_clamped = or_clamped<packed<Saturating>>(both<Function>);

template <class T, int Bits>
constexpr Semantics dots = or_clamped<dot_saturating<T, Bits>>(lanes<dot<T, Bits>>);

template <class T, class Sum>
constexpr Semantics dots2 = or_clamped<dot2_saturating<T, Sum>>(lanes<dot2_wrapping<T, Sum>>);

// clang-format off
constexpr Opcode vop3p[] = {
    {0x00, "v_pk_mad_i16",        both_or_clamped<mad<i16>, mad_saturating<i16>>},
    {0x01, "v_pk_mul_lo_u16",     both<mul<u16>>},
    {0x02, "v_pk_add_i16",        both_or_clamped<add<i16>, add_saturating<i16>>},
    {0x03, "v_pk_sub_i16",        both_or_clamped<sub<i16>, sub_saturating<i16>>},
    {0x04, "v_pk_lshlrev_b16",    both<reversed<shift_left<u16, u16>>>},
    {0x05, "v_pk_lshrrev_b16",    both<reversed<shift_right<u16, u16>>>},
    {0x06, "v_pk_ashrrev_i16",    both<reversed<shift_right<i16, u16>>>},
    {0x07, "v_pk_max_i16",        both<max_of<i16>>},
    {0x08, "v_pk_min_i16",        both<min_of<i16>>},
    {0x09, "v_pk_mad_u16",        both_or_clamped<mad<u16>, mad_saturating<u16>>},
    {0x0a, "v_pk_add_u16",        both_or_clamped<add<u16>, add_saturating<u16>>},
    {0x0b, "v_pk_sub_u16",        both_or_clamped<sub<u16>, sub_saturating<u16>>},
    {0x0c, "v_pk_max_u16",        both<max_of<u16>>},
    {0x0d, "v_pk_min_u16",        both<min_of<u16>>},
    {0x0e, "v_pk_fma_f16",        both<fused_mad<f16>>},
    {0x0f, "v_pk_add_f16",        both<add<f16>>},
    {0x10, "v_pk_mul_f16",        both<mul<f16>>},
    {0x11, "v_pk_min_f16",        both<min_of<f16>>},
    {0x12, "v_pk_max_f16",        both<max_of<f16>>},
    {0x1a, "v_dot2_f32_bf16",     lanes<dot2<bf16>>, gfx950_only | sums_products},
    {0x1b, "v_pk_minimum3_f16",   both<propagating_nan<f16, min3>>, gfx950_only},
    {0x1c, "v_pk_maximum3_f16",   both<propagating_nan<f16, max3>>, gfx950_only},
    {0x20, "v_fma_mix_f32",       hot<v_fma_mix<f32>>},
    {0x21, "v_fma_mixlo_f16",     lanes<v_fma_mix<f16>>},
    {0x22, "v_fma_mixhi_f16",     lanes<v_fma_mix<f16>>, writes_high_half},
    {0x23, "v_dot2_f32_f16",      lanes<dot2<f16>>, sums_products},
    {0x26, "v_dot2_i32_i16",      dots2<i16, i32>, sums_products},
    {0x27, "v_dot2_u32_u16",      dots2<u16, u32>, sums_products},
    {0x28, "v_dot4_i32_i8",       dots<i32, 8>, sums_products},
    {0x29, "v_dot4_u32_u8",       dots<u32, 8>, sums_products},
    {0x2a, "v_dot8_i32_i4",       dots<i32, 4>, sums_products},
    {0x2b, "v_dot8_u32_u4",       dots<u32, 4>, sums_products},
    {0x2c, "v_mfma_ld_scale_b32", {}, gfx950_only},
    {0x30, "v_pk_fma_f32",        hot<packed<fused_mad<f32>>>},
    {0x31, "v_pk_mul_f32",        hot<packed<mul<f32>>>},
    {0x32, "v_pk_add_f32",        hot<packed<add<f32>>>},
    {0x33, "v_pk_mov_b32",        hot<v_pk_mov>},
    {0x58, "v_accvgpr_read_b32",  hot<identity<u32>>, reads_agpr},
    {0x59, "v_accvgpr_write_b32", hot<identity<u32>>, writes_agpr},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x80> vop3p_opcodes(vop3p);

}  // namespace pa::sim
