// VOP2: vector arithmetic and logic on two sources.
#include "sim/isa/floating.hpp"
#include "sim/isa/lanewise.hpp"

namespace pa::sim {
namespace {

/// The sources are floats so that they take NEG and ABS; their bits pass unchanged.
u32 v_cndmask(f32 a, f32 b, bool pick_b) { return blend(ones_if(pick_b), bits_of(b), bits_of(a)); }

i32 v_mul_i24(u32 a, u32 b) { return mul(i24(a), i24(b)); }
i32 v_mul_hi_i24(u32 a, u32 b) { return mul_hi(i24(a), i24(b)); }
u32 v_mul_u24(u32 a, u32 b) { return u24(a) * u24(b); }
u32 v_mul_hi_u24(u32 a, u32 b) { return mul_hi(u24(a), u24(b)); }

Carrying<u32> v_add_co(u32 a, u32 b) { return {a + b, a + b < a}; }
Carrying<u32> v_sub_co(u32 a, u32 b) { return {a - b, a < b}; }

// clang-format off
constexpr Opcode vop2[] = {
    {0x00, "v_cndmask_b32",    hot<v_cndmask>},
    {0x01, "v_add_f32",        hot<add<f32>>},
    {0x02, "v_sub_f32",        hot<sub<f32>>},
    {0x03, "v_subrev_f32",     lanes<reversed<sub<f32>>>},
    {0x04, "v_fmac_f64",       lanes<fused_mad<f64>>, accumulates},
    {0x05, "v_mul_f32",        hot<mul<f32>>},
    {0x06, "v_mul_i32_i24",    hot<v_mul_i24>},
    {0x07, "v_mul_hi_i32_i24", lanes<v_mul_hi_i24>},
    {0x08, "v_mul_u32_u24",    hot<v_mul_u24>},
    {0x09, "v_mul_hi_u32_u24", lanes<v_mul_hi_u24>},
    {0x0a, "v_min_f32",        hot<min_of<f32>>},
    {0x0b, "v_max_f32",        hot<max_of<f32>>},
    {0x0c, "v_min_i32",        hot<min_of<i32>>},
    {0x0d, "v_max_i32",        hot<max_of<i32>>},
    {0x0e, "v_min_u32",        hot<min_of<u32>>},
    {0x0f, "v_max_u32",        lanes<max_of<u32>>},
    {0x10, "v_lshrrev_b32",    hot<reversed<shift_right<u32>>>},
    {0x11, "v_ashrrev_i32",    hot<reversed<shift_right<i32>>>},
    {0x12, "v_lshlrev_b32",    hot<reversed<shift_left<u32>>>},
    {0x13, "v_and_b32",        hot<bit_and<u32>>},
    {0x14, "v_or_b32",         hot<bit_or<u32>>},
    {0x15, "v_xor_b32",        hot<bit_xor<u32>>},
    {0x16, "v_dot2c_f32_bf16", lanes<dot2<bf16>>, accumulates | gfx950_only | sums_products},
    {0x17, "v_fmamk_f32",      hot<fused_mad<f32>>, one_form | literal_factor},
    {0x18, "v_fmaak_f32",      hot<fused_mad<f32>>, one_form | literal_operand},
    {0x19, "v_add_co_u32",     hot<v_add_co>},
    {0x1a, "v_sub_co_u32",     hot<v_sub_co>},
    {0x1b, "v_subrev_co_u32",  lanes<reversed<v_sub_co>>},
    {0x1c, "v_addc_co_u32",    hot<add_with_carry>},
    {0x1d, "v_subb_co_u32",    lanes<sub_with_borrow>},
    {0x1e, "v_subbrev_co_u32", lanes<reversed<sub_with_borrow>>},
    {0x1f, "v_add_f16",        lanes<add<f16>>},
    {0x20, "v_sub_f16",        lanes<sub<f16>>},
    {0x21, "v_subrev_f16",     lanes<reversed<sub<f16>>>},
    {0x22, "v_mul_f16",        lanes<mul<f16>>},
    {0x23, "v_mac_f16"},
    {0x24, "v_madmk_f16",      {}, one_form | literal_factor},
    {0x25, "v_madak_f16",      {}, one_form | literal_operand},
    {0x26, "v_add_u16",        or_clamped<add_saturating<u16>>(lanes<add<u16>>)},
    {0x27, "v_sub_u16",        or_clamped<sub_saturating<u16>>(lanes<sub<u16>>)},
    {0x28, "v_subrev_u16",     or_clamped<reversed<sub_saturating<u16>>>(lanes<reversed<sub<u16>>>)},
    {0x29, "v_mul_lo_u16",     lanes<mul<u16>>},
    {0x2a, "v_lshlrev_b16",    hot<reversed<shift_left<u16, u16>>>},
    {0x2b, "v_lshrrev_b16",    hot<reversed<shift_right<u16, u16>>>},
    {0x2c, "v_ashrrev_i16",    lanes<reversed<shift_right<i16, u16>>>},
    {0x2d, "v_max_f16",        lanes<max_of<f16>>},
    {0x2e, "v_min_f16",        lanes<min_of<f16>>},
    {0x2f, "v_max_u16",        lanes<max_of<u16>>},
    {0x30, "v_max_i16",        lanes<max_of<i16>>},
    {0x31, "v_min_u16",        lanes<min_of<u16>>},
    {0x32, "v_min_i16",        lanes<min_of<i16>>},
    {0x33, "v_ldexp_f16",      lanes<load_exponent<f16, i16>>},
    {0x34, "v_add_u32",        or_clamped<add_saturating<u32>>(hot<add<u32>>)},
    {0x35, "v_sub_u32",        or_clamped<sub_saturating<u32>>(hot<sub<u32>>)},
    {0x36, "v_subrev_u32",     or_clamped<reversed<sub_saturating<u32>>>(lanes<reversed<sub<u32>>>)},
    {0x37, "v_dot2c_f32_f16",  lanes<dot2<f16>>, accumulates | sums_products},
    {0x38, "v_dot2c_i32_i16",  lanes<dot<i32, 16>>, accumulates | sums_products},
    {0x39, "v_dot4c_i32_i8",   lanes<dot<i32, 8>>, accumulates | sums_products},
    {0x3a, "v_dot8c_i32_i4",   lanes<dot<i32, 4>>, accumulates | sums_products},
    {0x3b, "v_fmac_f32",       hot<fused_mad<f32>>, accumulates},
    {0x3c, "v_pk_fmac_f16",    lanes<packed<fused_mad<f16>>>, accumulates},
    {0x3d, "v_xnor_b32",       lanes<xnor<u32>>},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x40> vop2_opcodes(vop2);

}  // namespace pa::sim
