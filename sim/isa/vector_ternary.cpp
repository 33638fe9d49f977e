// The opcodes that only VOP3 encodes: three sources, 64-bit arithmetic, and packing conversions.
#include "sim/isa/division.hpp"
#include "sim/isa/fp8.hpp"
#include "sim/isa/lanewise.hpp"

namespace pa::sim {
namespace {

i32 v_mad_i24(u32 a, u32 b, i32 c) { return mad(i24(a), i24(b), c); }
u32 v_mad_u24(u32 a, u32 b, u32 c) { return mad(u24(a), u24(b), c); }
u32 v_mad_u32_u16(u16 a, u16 b, u32 c) { return mad<u32>(a, b, c); }
i32 v_mad_i32_i16(i16 a, i16 b, i32 c) { return mad<i32>(a, b, c); }

/// The carry is bit 64 of the sum.
Carrying<u64> v_mad_u64(u32 a, u32 b, u64 c) {
  const u64 sum = u64{a} * b + c;
  return {sum, sum < c};
}

Carrying<i64> v_mad_i64(i32 a, i32 b, i64 c) {
  const i64 product = i64{a} * b;
  const i64 sum = add(product, c);
  return {sum, ((product & c) | ((product | c) & ~sum)) < 0};
}

template <class T>
T v_bfe(T value, u32 offset, u32 width) {
  return extract_bits(value, offset, width % 32);
}

u32 v_alignbit(u32 high, u32 low, u32 count) {
  return low >> count % 32 | high << 1 << (31 - count % 32);
}
u32 v_alignbyte(u32 high, u32 low, u32 count) { return v_alignbit(high, low, count * 8); }

u32 v_lerp_u8(u32 a, u32 b, u32 round) {
  u32 result = 0;
  for (int at = 0; at < 32; at += 8) {
    result |= (field(a, at + 7, at) + field(b, at + 7, at) + field(round, at, at)) / 2 << at;
  }
  return result;
}

/// Adds the absolute differences of the Bits-wide elements, shifted left, to `sum`.
template <int Bits, int Shift = 0>
u32 v_sad(u32 a, u32 b, u32 sum) {
  for (u32 at = 0; at < 32; at += Bits) {
    const u32 x = extract_bits(a, at, Bits);
    const u32 y = extract_bits(b, at, Bits);
    sum += (max_of(x, y) - min_of(x, y)) << Shift;
  }
  return sum;
}

/// Selectors 0 to 7 pick a byte, 8 to 11 the sign of an odd byte, 12 zeros and the rest ones.
u32 v_perm(u32 high, u32 low, u32 selectors) {
  const auto byte = [&](int at) {
    const u32 selector = selectors >> at & 0xff;
    const u32 index = blend(ones_if(selector < 8), selector, selector * 2 + 1) % 8;
    const u32 picked = blend(ones_if(index < 4), low, high) >> index % 4 * 8;
    const u32 filled =
        blend(ones_if(selector < 12), 0U - (picked >> 7 & 1), ones_if(selector > 12));
    return (blend(ones_if(selector < 8), picked, filled) & 0xff) << at;
  };
  return byte(0) | byte(8) | byte(16) | byte(24);
}

u32 v_xad(u32 a, u32 b, u32 c) { return (a ^ b) + c; }
u32 v_add_lshl(u32 a, u32 b, u32 count) { return shift_left(a + b, count); }
u32 v_add3(u32 a, u32 b, u32 c) { return a + b + c; }
u32 v_lshl_add(u32 a, u32 count, u32 c) { return shift_left(a, count) + c; }
u64 v_lshl_add_u64(u64 a, u32 count, u64 c) { return (a << count % 8) + c; }
u32 v_lshl_or(u32 a, u32 count, u32 c) { return shift_left(a, count) | c; }
u32 v_and_or(u32 a, u32 b, u32 c) { return (a & b) | c; }
u32 v_or3(u32 a, u32 b, u32 c) { return a | b | c; }
u32 v_bcnt(u32 value, u32 sum) { return std::popcount(value) + sum; }

/// Bit 4a + 2b + c of the truth table is the result for the source bits a, b and c.
template <class T>
void v_bitop3(Wave& wave, const Instruction& in) {
  std::array<u32, 8> row{};
  for (int i = 0; i < 8; ++i) row[i] = ones_if(bit(in.immediate, i));
  const auto look_up = [=](T a, T b, T c) {
    return static_cast<T>(blend(a, blend(b, blend(c, row[7], row[6]), blend(c, row[5], row[4])),
                                blend(b, blend(c, row[3], row[2]), blend(c, row[1], row[0]))));
  };
  apply_lanewise(wave, in, look_up, signature_of(look_up));
}

/// Counts the bits of one half of a mask that belong to lower lanes.
template <int FirstLane>
u32 v_mbcnt(u32 mask, u32 sum, LaneId lane) {
  return std::popcount(u64{mask} << FirstLane & ((u64{1} << lane.value) - 1)) + sum;
}

// These two ignore EXEC.
void v_readlane(Wave& wave, const Instruction& in) {
  wave.s[in.sdst] = fetch(wave, in.src[0].low, 0)[wave.scalar(in.src[1].low) % wave_size];
}

void v_writelane(Wave& wave, const Instruction& in) {
  wave.v[in.dst.index][wave.scalar(in.src[1].low) % wave_size] = wave.scalar(in.src[0].low);
}

f32 v_mul_legacy(f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; }

/// Steps back from the nearest half where that is the further from zero.
f16 half_toward_zero(f32 x) {
  f16 nearest = x;
  nearest.bits = static_cast<u16>(nearest.bits - (std::abs(+nearest) > std::abs(x) ? 1 : 0));
  return nearest;
}

Pair<f16> v_cvt_pkrtz(f32 a, f32 b) { return {half_toward_zero(a), half_toward_zero(b)}; }
Pair<f16> v_pack(f16 a, f16 b) { return {a, b}; }

template <class To, class From>
Pair<To> v_cvt_pk(From a, From b) {
  return {saturate<To>(a), saturate<To>(b)};
}

template <class To>
u16 v_ashr_pk(i32 a, i32 b, u32 count) {
  return static_cast<u16>(bits_of(saturate<To>(shift_right(a, count))) |
                          bits_of(saturate<To>(shift_right(b, count))) << 8);
}

// clang-format off
constexpr Opcode vop3[] = {
    {0x1c2, "v_mad_i32_i24",       hot<v_mad_i24>},
    {0x1c3, "v_mad_u32_u24",       hot<v_mad_u24>},
    {0x1c8, "v_bfe_u32",           hot<v_bfe<u32>>},
    {0x1c9, "v_bfe_i32",           hot<v_bfe<i32>>},
    {0x1ca, "v_bfi_b32",           lanes<blend>},
    {0x1cb, "v_fma_f32",           hot<fused_mad<f32>>},
    {0x1cc, "v_fma_f64",           lanes<fused_mad<f64>>},
    {0x1cd, "v_lerp_u8",           lanes<v_lerp_u8>},
    {0x1ce, "v_alignbit_b32",      hot<v_alignbit>},
    {0x1cf, "v_alignbyte_b32",     lanes<v_alignbyte>},
    {0x1d0, "v_min3_f32",          lanes<min3<f32>>},
    {0x1d1, "v_min3_i32",          lanes<min3<i32>>},
    {0x1d2, "v_min3_u32",          lanes<min3<u32>>},
    {0x1d3, "v_max3_f32",          hot<max3<f32>>},
    {0x1d4, "v_max3_i32",          lanes<max3<i32>>},
    {0x1d5, "v_max3_u32",          lanes<max3<u32>>},
    {0x1d6, "v_med3_f32",          lanes<med3<f32>>},
    {0x1d7, "v_med3_i32",          lanes<med3<i32>>},
    {0x1d8, "v_med3_u32",          lanes<med3<u32>>},
    {0x1d9, "v_sad_u8",            lanes<v_sad<8>>},
    {0x1da, "v_sad_hi_u8",         lanes<v_sad<8, 16>>},
    {0x1db, "v_sad_u16",           lanes<v_sad<16>>},
    {0x1dc, "v_sad_u32",           lanes<v_sad<32>>},
    {0x1dd, "v_cvt_pk_u8_f32"},
    {0x1de, "v_div_fixup_f32",     lanes<div_fixup<f32>>},
    {0x1df, "v_div_fixup_f64",     lanes<div_fixup<f64>>},
    {0x1e0, "v_div_scale_f32",     lanes<div_scale<f32>>},
    {0x1e1, "v_div_scale_f64",     lanes<div_scale<f64>>},
    {0x1e2, "v_div_fmas_f32",      lanes<div_fmas<f32>>, reads_vcc},
    {0x1e3, "v_div_fmas_f64",      lanes<div_fmas<f64>>, reads_vcc},
    {0x1e4, "v_msad_u8"},
    {0x1e8, "v_mad_u64_u32",       hot<v_mad_u64>},
    {0x1e9, "v_mad_i64_i32",       hot<v_mad_i64>},
    {0x1ea, "v_mad_legacy_f16"},
    {0x1eb, "v_mad_legacy_u16",    lanes<mad<u16>>, clears_high_half},
    {0x1ec, "v_mad_legacy_i16",    lanes<mad<i16>>, clears_high_half},
    {0x1ed, "v_perm_b32",          hot<v_perm>},
    {0x1ee, "v_fma_legacy_f16",    lanes<fused_mad<f16>>, clears_high_half},
    {0x1f1, "v_mad_u32_u16",       lanes<v_mad_u32_u16>},
    {0x1f2, "v_mad_i32_i16",       lanes<v_mad_i32_i16>},
    {0x1f3, "v_xad_u32",           lanes<v_xad>},
    {0x1f4, "v_min3_f16",          lanes<min3<f16>>},
    {0x1f5, "v_min3_i16",          lanes<min3<i16>>},
    {0x1f6, "v_min3_u16",          lanes<min3<u16>>},
    {0x1f7, "v_max3_f16",          lanes<max3<f16>>},
    {0x1f8, "v_max3_i16",          lanes<max3<i16>>},
    {0x1f9, "v_max3_u16",          lanes<max3<u16>>},
    {0x1fa, "v_med3_f16",          lanes<med3<f16>>},
    {0x1fb, "v_med3_i16",          lanes<med3<i16>>},
    {0x1fc, "v_med3_u16",          lanes<med3<u16>>},
    {0x1fd, "v_lshl_add_u32",      hot<v_lshl_add>},
    {0x1fe, "v_add_lshl_u32",      hot<v_add_lshl>},
    {0x1ff, "v_add3_u32",          hot<v_add3>},
    {0x200, "v_lshl_or_b32",       hot<v_lshl_or>},
    {0x201, "v_and_or_b32",        hot<v_and_or>},
    {0x202, "v_or3_b32",           lanes<v_or3>},
    {0x203, "v_mad_f16"},
    {0x204, "v_mad_u16",           or_clamped<mad_saturating<u16>>(lanes<mad<u16>>)},
    {0x205, "v_mad_i16",           or_clamped<mad_saturating<i16>>(lanes<mad<i16>>)},
    {0x206, "v_fma_f16",           lanes<fused_mad<f16>>},
    {0x207, "v_div_fixup_f16",     lanes<div_fixup<f16>>},
    {0x208, "v_lshl_add_u64",      hot<v_lshl_add_u64>},
    {0x280, "v_add_f64",           lanes<add<f64>>},
    {0x281, "v_mul_f64",           lanes<mul<f64>>},
    {0x282, "v_min_f64",           lanes<min_of<f64>>},
    {0x283, "v_max_f64",           lanes<max_of<f64>>},
    {0x284, "v_ldexp_f64",         lanes<load_exponent<f64, i32>>},
    {0x285, "v_mul_lo_u32",        hot<mul<u32>>},
    {0x286, "v_mul_hi_u32",        hot<mul_hi<u32>>},
    {0x287, "v_mul_hi_i32",        lanes<mul_hi<i32>>},
    {0x288, "v_ldexp_f32",         hot<load_exponent<f32, i32>>},
    {0x289, "v_readlane_b32",      with_types<u32, u32, u32>(untuned<v_readlane>), writes_sgpr | picks_lane},
    {0x28a, "v_writelane_b32",     with_types<u32, u32, u32>(untuned<v_writelane>), picks_lane},
    {0x28b, "v_bcnt_u32_b32",      lanes<v_bcnt>},
    {0x28c, "v_mbcnt_lo_u32_b32",  lanes<v_mbcnt<0>>},
    {0x28d, "v_mbcnt_hi_u32_b32",  lanes<v_mbcnt<32>>},
    {0x28f, "v_lshlrev_b64",       hot<reversed<shift_left<u64>>>},
    {0x290, "v_lshrrev_b64",       lanes<reversed<shift_right<u64>>>},
    {0x291, "v_ashrrev_i64",       lanes<reversed<shift_right<i64>>>},
    {0x292, "v_trig_preop_f64"},
    {0x293, "v_bfm_b32",           lanes<bit_mask<u32>>},
    {0x294, "v_cvt_pknorm_i16_f32"},
    {0x295, "v_cvt_pknorm_u16_f32"},
    {0x296, "v_cvt_pkrtz_f16_f32", hot<v_cvt_pkrtz>},
    {0x297, "v_cvt_pk_u16_u32",    lanes<v_cvt_pk<u16, u32>>},
    {0x298, "v_cvt_pk_i16_i32",    lanes<v_cvt_pk<i16, i32>>},
    {0x29c, "v_add_i32",           or_clamped<add_saturating<i32>>(lanes<add<i32>>)},
    {0x29d, "v_sub_i32",           or_clamped<sub_saturating<i32>>(lanes<sub<i32>>)},
    {0x29e, "v_add_i16",           or_clamped<add_saturating<i16>>(lanes<add<i16>>)},
    {0x29f, "v_sub_i16",           or_clamped<sub_saturating<i16>>(lanes<sub<i16>>)},
    {0x2a0, "v_pack_b32_f16",      lanes<v_pack>},
    {0x2a1, "v_mul_legacy_f32",    lanes<v_mul_legacy>},
    {0x2a2, "v_cvt_pk_fp8_f32",    hot<narrow_two<Fp8Gfx942>>, gfx942_only},
    {0x2a2, "v_cvt_pk_fp8_f32",    hot<narrow_two<Fp8Gfx950>>, gfx950_only},
    {0x2a3, "v_cvt_pk_bf8_f32",    lanes<narrow_two<Bf8Gfx942>>, gfx942_only},
    {0x2a3, "v_cvt_pk_bf8_f32",    lanes<narrow_two<Bf8Gfx950>>, gfx950_only},
    {0x2a4, "v_cvt_sr_fp8_f32"},
    {0x2a5, "v_cvt_sr_bf8_f32"},
};

constexpr Opcode new_in_gfx950[] = {
    {0x233, "v_bitop3_b16",               with_types<u16, u16, u16, u16>(untuned<v_bitop3<u16>>), gfx950_only | truth_table},
    {0x234, "v_bitop3_b32",               with_types<u32, u32, u32, u32>(tuned<v_bitop3<u32>>), gfx950_only | truth_table},
    {0x235, "v_cvt_scalef32_pk_fp8_f32",  lanes<narrow_two_scaled<Fp8Gfx950>>, gfx950_only},
    {0x236, "v_cvt_scalef32_pk_bf8_f32",  lanes<narrow_two_scaled<Bf8Gfx950>>, gfx950_only},
    {0x239, "v_cvt_scalef32_pk_f32_fp8",  lanes<widen_two_scaled<Fp8Gfx950, f32>>, gfx950_only},
    {0x23a, "v_cvt_scalef32_pk_f32_bf8",  lanes<widen_two_scaled<Bf8Gfx950, f32>>, gfx950_only},
    {0x23b, "v_cvt_scalef32_f32_fp8",     lanes<widen_scaled<Fp8Gfx950, f32>>, gfx950_only},
    {0x23c, "v_cvt_scalef32_f32_bf8",     lanes<widen_scaled<Bf8Gfx950, f32>>, gfx950_only},
    {0x23d, "v_cvt_scalef32_pk_fp4_f32",  {}, gfx950_only},
    {0x23f, "v_cvt_scalef32_pk_f32_fp4",  {}, gfx950_only},
    {0x240, "v_cvt_scalef32_pk_fp8_f16",  lanes<narrow_pair_scaled<Fp8Gfx950, f16>>, gfx950_only},
    {0x241, "v_cvt_scalef32_pk_bf8_f16",  lanes<narrow_pair_scaled<Bf8Gfx950, f16>>, gfx950_only},
    {0x244, "v_cvt_scalef32_pk_fp8_bf16", lanes<narrow_pair_scaled<Fp8Gfx950, bf16>>, gfx950_only},
    {0x245, "v_cvt_scalef32_pk_bf8_bf16", lanes<narrow_pair_scaled<Bf8Gfx950, bf16>>, gfx950_only},
    {0x248, "v_cvt_scalef32_pk_f16_fp8",  lanes<widen_two_scaled<Fp8Gfx950, f16>>, gfx950_only},
    {0x249, "v_cvt_scalef32_pk_f16_bf8",  lanes<widen_two_scaled<Bf8Gfx950, f16>>, gfx950_only},
    {0x24a, "v_cvt_scalef32_f16_fp8",     {}, gfx950_only},
    {0x24b, "v_cvt_scalef32_f16_bf8",     {}, gfx950_only},
    {0x250, "v_cvt_scalef32_pk_f16_fp4",  {}, gfx950_only},
    {0x251, "v_cvt_scalef32_pk_bf16_fp4", {}, gfx950_only},
    {0x265, "v_ashr_pk_i8_i32",           lanes<v_ashr_pk<i8>>, gfx950_only},
    {0x266, "v_ashr_pk_u8_i32",           lanes<v_ashr_pk<u8>>, gfx950_only},
    {0x267, "v_cvt_pk_f16_f32",           hot<convert_two<f16, f32>>, gfx950_only},
    {0x268, "v_cvt_pk_bf16_f32",          hot<convert_two<bf16, f32>>, gfx950_only},
    {0x269, "v_cvt_scalef32_pk_bf16_fp8", lanes<widen_two_scaled<Fp8Gfx950, bf16>>, gfx950_only},
    {0x26a, "v_cvt_scalef32_pk_bf16_bf8", lanes<widen_two_scaled<Bf8Gfx950, bf16>>, gfx950_only},
    {0x2a6, "v_cvt_sr_f16_f32",           {}, gfx950_only},
    {0x2a7, "v_cvt_sr_bf16_f32",          {}, gfx950_only},
    {0x2a8, "v_minimum3_f32",             lanes<propagating_nan<f32, min3>>, gfx950_only},
    {0x2a9, "v_maximum3_f32",             lanes<propagating_nan<f32, max3>>, gfx950_only},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x300> vop3_opcodes(vop3, new_in_gfx950);

}  // namespace pa::sim
