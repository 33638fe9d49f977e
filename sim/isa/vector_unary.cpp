// VOP1: moves, conversions, rounding and the transcendentals.
#include "sim/core/fault.hpp"
#include "sim/isa/fp8.hpp"
#include "sim/isa/lanewise.hpp"

namespace pa::sim {
namespace {

/// Reads lane 0 when no lane is active.
void v_readfirstlane(Wave& wave, const Instruction& in) {
  wave.s[in.sdst] = fetch(wave, in.src[0].low, 0)[std::countr_zero(wave.exec()) % wave_size];
}

Reg& swap_partner(Wave& wave, const Instruction& in) {
  if (!in.src[0].low.direct) unsupported("a swap with anything but a plain VGPR");
  return wave.v[in.src[0].low.index()];
}

void v_swap(Wave& wave, const Instruction& in) {
  Reg& source = swap_partner(wave, in);
  for_lanes_in(wave.exec(), [&](int lane) { std::swap(wave.v[in.dst.index][lane], source[lane]); });
}

/// Swaps the destination's odd groups of `Group` lanes with the source's even ones.
template <int Group>
void v_permlane_swap(Wave& wave, const Instruction& in) {
  constexpr LaneMask even_groups = Group == 16 ? 0x0000ffff0000ffff : 0xffffffff;
  const LaneMask lanes = wave.exec() & even_groups;
  if (lanes != (wave.exec() >> Group & even_groups)) unsupported("a swap with an inactive lane");
  Reg& source = swap_partner(wave, in);
  for_lanes_in(lanes,
               [&](int lane) { std::swap(wave.v[in.dst.index][lane + Group], source[lane]); });
}

template <int Byte>
f32 v_cvt_f32_ubyte(u32 value) {
  return static_cast<f32>(static_cast<i32>(value >> 8 * Byte & 0xff));
}

i32 v_cvt_rpi(f32 x) { return convert<i32>(std::floor(f64{x} + 0.5)); }
i32 v_cvt_flr(f32 x) { return convert<i32>(std::floor(x)); }
f32 v_cvt_off(u32 x) { return static_cast<f32>(sign_extend(x, 4)) / 16; }
f64 v_rcp_f64(f64 x) { return 1 / x; }
f64 v_rsq_f64(f64 x) { return 1 / std::sqrt(x); }
f64 v_sqrt_f64(f64 x) { return std::sqrt(x); }

u32 v_sat_pk_u8_i16(Pair<i16> x) { return saturate<u8>(x.low) | u32{saturate<u8>(x.high)} << 8; }

template <Handler Function>
constexpr Semantics moves = with_types<u32, u32>(untuned<Function>);

// clang-format off
constexpr Opcode vop1[] = {
    {0x00, "v_nop",                 no_effect, one_form},
    {0x01, "v_mov_b32",             hot<identity<u32>>},
    {0x02, "v_readfirstlane_b32",   moves<v_readfirstlane>, one_form | writes_sgpr | picks_lane},
    {0x03, "v_cvt_i32_f64",         lanes<convert<i32, f64>>},
    {0x04, "v_cvt_f64_i32",         lanes<convert<f64, i32>>},
    {0x05, "v_cvt_f32_i32",         hot<convert<f32, i32>>},
    {0x06, "v_cvt_f32_u32",         lanes<convert<f32, u32>>},
    {0x07, "v_cvt_u32_f32",         lanes<convert<u32, f32>>},
    {0x08, "v_cvt_i32_f32",         hot<convert<i32, f32>>},
    {0x0a, "v_cvt_f16_f32",         hot<convert<f16, f32>>},
    {0x0b, "v_cvt_f32_f16",         hot<convert<f32, f16>>},
    {0x0c, "v_cvt_rpi_i32_f32",     lanes<v_cvt_rpi>},
    {0x0d, "v_cvt_flr_i32_f32",     lanes<v_cvt_flr>},
    {0x0e, "v_cvt_off_f32_i4",      lanes<v_cvt_off>},
    {0x0f, "v_cvt_f32_f64",         lanes<convert<f32, f64>>},
    {0x10, "v_cvt_f64_f32",         lanes<convert<f64, f32>>},
    {0x11, "v_cvt_f32_ubyte0",      lanes<v_cvt_f32_ubyte<0>>},
    {0x12, "v_cvt_f32_ubyte1",      lanes<v_cvt_f32_ubyte<1>>},
    {0x13, "v_cvt_f32_ubyte2",      lanes<v_cvt_f32_ubyte<2>>},
    {0x14, "v_cvt_f32_ubyte3",      lanes<v_cvt_f32_ubyte<3>>},
    {0x15, "v_cvt_u32_f64",         lanes<convert<u32, f64>>},
    {0x16, "v_cvt_f64_u32",         lanes<convert<f64, u32>>},
    {0x17, "v_trunc_f64",           lanes<trunc_of<f64>>},
    {0x18, "v_ceil_f64",            lanes<ceil_of<f64>>},
    {0x19, "v_rndne_f64",           lanes<round_to_even<f64>>},
    {0x1a, "v_floor_f64",           lanes<floor_of<f64>>},
    {0x1b, "v_fract_f32",           lanes<fraction_of<f32>>},
    {0x1c, "v_trunc_f32",           lanes<trunc_of<f32>>},
    {0x1d, "v_ceil_f32",            lanes<ceil_of<f32>>},
    {0x1e, "v_rndne_f32",           hot<round_to_even<f32>>},
    {0x1f, "v_floor_f32",           lanes<floor_of<f32>>},
    {0x20, "v_exp_f32",             hot<exp2_of>, transcendental},
    {0x21, "v_log_f32",             lanes<log2_of>, transcendental},
    {0x22, "v_rcp_f32",             hot<reciprocal>, transcendental},
    {0x23, "v_rcp_iflag_f32",       hot<reciprocal>, transcendental},
    {0x24, "v_rsq_f32",             lanes<reciprocal_root>, transcendental},
    {0x25, "v_rcp_f64",             lanes<v_rcp_f64>, transcendental},
    {0x26, "v_rsq_f64",             lanes<v_rsq_f64>, transcendental},
    {0x27, "v_sqrt_f32",            lanes<square_root>, transcendental},
    {0x28, "v_sqrt_f64",            lanes<v_sqrt_f64>, transcendental},
    {0x29, "v_sin_f32",             lanes<sine>, transcendental},
    {0x2a, "v_cos_f32",             lanes<cosine>, transcendental},
    {0x2b, "v_not_b32",             lanes<bit_not<u32>>},
    {0x2c, "v_bfrev_b32",           lanes<reverse_bits<u32>>},
    {0x2d, "v_ffbh_u32",            lanes<first_one_from_high<u32>>},
    {0x2e, "v_ffbl_b32",            lanes<first_one_from_low<u32>>},
    {0x2f, "v_ffbh_i32",            lanes<first_one_from_high<i32>>},
    {0x30, "v_frexp_exp_i32_f64",   lanes<frexp_exponent<f64, i32>>},
    {0x31, "v_frexp_mant_f64",      lanes<frexp_mantissa<f64>>},
    {0x32, "v_fract_f64",           lanes<fraction_of<f64>>},
    {0x33, "v_frexp_exp_i32_f32",   lanes<frexp_exponent<f32, i32>>},
    {0x34, "v_frexp_mant_f32",      lanes<frexp_mantissa<f32>>},
    {0x35, "v_clrexcp",             no_effect, one_form},
    {0x38, "v_mov_b64",             hot<identity<u64>>},
    {0x39, "v_cvt_f16_u16",         lanes<convert<f16, u16>>},
    {0x3a, "v_cvt_f16_i16",         lanes<convert<f16, i16>>},
    {0x3b, "v_cvt_u16_f16",         lanes<convert<u16, f16>>},
    {0x3c, "v_cvt_i16_f16",         lanes<convert<i16, f16>>},
    {0x3d, "v_rcp_f16",             lanes<in_half<reciprocal>>, transcendental},
    {0x3e, "v_sqrt_f16",            lanes<in_half<square_root>>, transcendental},
    {0x3f, "v_rsq_f16",             lanes<in_half<reciprocal_root>>, transcendental},
    {0x40, "v_log_f16",             lanes<in_half<log2_of>>, transcendental},
    {0x41, "v_exp_f16",             lanes<in_half<exp2_of>>, transcendental},
    {0x42, "v_frexp_mant_f16",      lanes<frexp_mantissa<f16>>},
    {0x43, "v_frexp_exp_i16_f16",   lanes<frexp_exponent<f16, i16>>},
    {0x44, "v_floor_f16",           lanes<floor_of<f16>>},
    {0x45, "v_ceil_f16",            lanes<ceil_of<f16>>},
    {0x46, "v_trunc_f16",           lanes<trunc_of<f16>>},
    {0x47, "v_rndne_f16",           lanes<round_to_even<f16>>},
    {0x48, "v_fract_f16",           lanes<fraction_of<f16>>},
    {0x49, "v_sin_f16",             lanes<in_half<sine>>, transcendental},
    {0x4a, "v_cos_f16",             lanes<in_half<cosine>>, transcendental},
    {0x4b, "v_exp_legacy_f32"},
    {0x4c, "v_log_legacy_f32"},
    {0x4d, "v_cvt_norm_i16_f16"},
    {0x4e, "v_cvt_norm_u16_f16"},
    {0x4f, "v_sat_pk_u8_i16",       lanes<v_sat_pk_u8_i16>},
    {0x51, "v_swap_b32",            moves<v_swap>, one_form | swaps},
    {0x52, "v_accvgpr_mov_b32",     hot<identity<u32>>, one_form | reads_agpr | writes_agpr},
    {0x54, "v_cvt_f32_fp8",         hot<widen<Fp8Gfx942>>, gfx942_only},
    {0x54, "v_cvt_f32_fp8",         hot<widen<Fp8Gfx950>>, gfx950_only},
    {0x55, "v_cvt_f32_bf8",         lanes<widen<Bf8Gfx942>>, gfx942_only},
    {0x55, "v_cvt_f32_bf8",         lanes<widen<Bf8Gfx950>>, gfx950_only},
    {0x56, "v_cvt_pk_f32_fp8",      hot<widen_two<Fp8Gfx942>>, gfx942_only},
    {0x56, "v_cvt_pk_f32_fp8",      hot<widen_two<Fp8Gfx950>>, gfx950_only},
    {0x57, "v_cvt_pk_f32_bf8",      lanes<widen_two<Bf8Gfx942>>, gfx942_only},
    {0x57, "v_cvt_pk_f32_bf8",      lanes<widen_two<Bf8Gfx950>>, gfx950_only},
    {0x58, "v_prng_b32",            {}, gfx950_only},
    {0x59, "v_permlane16_swap_b32", moves<v_permlane_swap<16>>, gfx950_only | swaps | crosses_rows},
    {0x5a, "v_permlane32_swap_b32", moves<v_permlane_swap<32>>, gfx950_only | swaps | crosses_rows},
    {0x5b, "v_cvt_f32_bf16",        lanes<convert<f32, bf16>>, gfx950_only},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x80> vop1_opcodes(vop1);

}  // namespace pa::sim
