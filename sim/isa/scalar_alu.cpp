// SOP2 and SOPC: scalar arithmetic, logic and comparisons.
#include "sim/isa/scalar.hpp"

namespace pa::sim {
namespace {

Carrying<u32> s_add(u32 a, u32 b) { return add_with_carry(a, b, false); }
Carrying<u32> s_sub(u32 a, u32 b) { return sub_with_borrow(a, b, false); }
Carrying<i32> sub_signed(i32 a, i32 b) { return {sub(a, b), i64{a} - b != sub(a, b)}; }

/// SCC says whether the first operand won.
template <class T, Relation Wins>
Carrying<T> s_pick(T a, T b) {
  const bool first = compare<T, Wins>(a, b);
  return {first ? a : b, first};
}

template <class T>
T s_cselect(T a, T b, bool scc) {
  return scc ? a : b;
}

template <class T>
T s_bfe(T value, u32 where) {
  return extract_bits(value, where, field(where, 22, 16));
}

u32 s_absdiff(i32 a, i32 b) { return sub(a, b) < 0 ? sub(b, a) : sub(a, b); }

template <int Shift>
Carrying<u32> s_lshl_add(u32 a, u32 b) {
  const u64 sum = (u64{a} << Shift) + b;
  return {static_cast<u32>(sum), sum > UINT32_MAX};
}

template <int ShiftA, int ShiftB>
u32 s_pack(u32 a, u32 b) {
  return (a >> ShiftA & 0xffff) | b >> ShiftB << 16;
}

template <class T, bool Value>
bool s_bitcmp(T value, u32 index) {
  return bit(shift_right(value, index), 0) == Value;
}

/// The second source's field holds the operands to index, not an operand.
void s_set_gpr_idx_on(Wave& wave, const Instruction& in) {
  const u32 index = field(wave.scalar(in.src[0].low), 7, 0);
  wave.s[code::m0] = blend(0xf0ff, field(in.bits, 11, 8) << 12 | index, wave.s[code::m0]);
  wave.mode.bits |= Mode::gpr_index_enable;
  wave.state = Wave::State::yielding;
}

// clang-format off
constexpr Opcode sop2[] = {
    {0x00, "s_add_u32",         scalar<s_add>},
    {0x01, "s_sub_u32",         scalar<s_sub>},
    {0x02, "s_add_i32",         scalar<add_signed>},
    {0x03, "s_sub_i32",         scalar<sub_signed>},
    {0x04, "s_addc_u32",        scalar<add_with_carry>},
    {0x05, "s_subb_u32",        scalar<sub_with_borrow>},
    {0x06, "s_min_i32",         scalar<s_pick<i32, lt>>},
    {0x07, "s_min_u32",         scalar<s_pick<u32, lt>>},
    {0x08, "s_max_i32",         scalar<s_pick<i32, gt>>},
    {0x09, "s_max_u32",         scalar<s_pick<u32, gt>>},
    {0x0a, "s_cselect_b32",     scalar<s_cselect<u32>>},
    {0x0b, "s_cselect_b64",     scalar<s_cselect<u64>>},
    {0x0c, "s_and_b32",         tested<bit_and<u32>>},
    {0x0d, "s_and_b64",         tested<bit_and<u64>>},
    {0x0e, "s_or_b32",          tested<bit_or<u32>>},
    {0x0f, "s_or_b64",          tested<bit_or<u64>>},
    {0x10, "s_xor_b32",         tested<bit_xor<u32>>},
    {0x11, "s_xor_b64",         tested<bit_xor<u64>>},
    {0x12, "s_andn2_b32",       tested<and_not<u32>>},
    {0x13, "s_andn2_b64",       tested<and_not<u64>>},
    {0x14, "s_orn2_b32",        tested<or_not<u32>>},
    {0x15, "s_orn2_b64",        tested<or_not<u64>>},
    {0x16, "s_nand_b32",        tested<nand<u32>>},
    {0x17, "s_nand_b64",        tested<nand<u64>>},
    {0x18, "s_nor_b32",         tested<nor<u32>>},
    {0x19, "s_nor_b64",         tested<nor<u64>>},
    {0x1a, "s_xnor_b32",        tested<xnor<u32>>},
    {0x1b, "s_xnor_b64",        tested<xnor<u64>>},
    {0x1c, "s_lshl_b32",        tested<shift_left<u32>>},
    {0x1d, "s_lshl_b64",        tested<shift_left<u64>>},
    {0x1e, "s_lshr_b32",        tested<shift_right<u32>>},
    {0x1f, "s_lshr_b64",        tested<shift_right<u64>>},
    {0x20, "s_ashr_i32",        tested<shift_right<i32>>},
    {0x21, "s_ashr_i64",        tested<shift_right<i64>>},
    {0x22, "s_bfm_b32",         scalar<bit_mask<u32>>},
    {0x23, "s_bfm_b64",         scalar<bit_mask<u64>>},
    {0x24, "s_mul_i32",         scalar<mul<i32>>},
    {0x25, "s_bfe_u32",         tested<s_bfe<u32>>},
    {0x26, "s_bfe_i32",         tested<s_bfe<i32>>},
    {0x27, "s_bfe_u64",         tested<s_bfe<u64>>},
    {0x28, "s_bfe_i64",         tested<s_bfe<i64>>},
    {0x29, "s_cbranch_g_fork"},
    {0x2a, "s_absdiff_i32",     tested<s_absdiff>},
    {0x2b, "s_rfe_restore_b64"},
    {0x2c, "s_mul_hi_u32",      scalar<mul_hi<u32>>},
    {0x2d, "s_mul_hi_i32",      scalar<mul_hi<i32>>},
    {0x2e, "s_lshl1_add_u32",   scalar<s_lshl_add<1>>},
    {0x2f, "s_lshl2_add_u32",   scalar<s_lshl_add<2>>},
    {0x30, "s_lshl3_add_u32",   scalar<s_lshl_add<3>>},
    {0x31, "s_lshl4_add_u32",   scalar<s_lshl_add<4>>},
    {0x32, "s_pack_ll_b32_b16", scalar<s_pack<0, 0>>},
    {0x33, "s_pack_lh_b32_b16", scalar<s_pack<0, 16>>},
    {0x34, "s_pack_hh_b32_b16", scalar<s_pack<16, 16>>},
};

constexpr Opcode sopc[] = {
    {0x00, "s_cmp_eq_i32",     scalar<compare<i32, eq>>},
    {0x01, "s_cmp_lg_i32",     scalar<compare<i32, lg>>},
    {0x02, "s_cmp_gt_i32",     scalar<compare<i32, gt>>},
    {0x03, "s_cmp_ge_i32",     scalar<compare<i32, ge>>},
    {0x04, "s_cmp_lt_i32",     scalar<compare<i32, lt>>},
    {0x05, "s_cmp_le_i32",     scalar<compare<i32, le>>},
    {0x06, "s_cmp_eq_u32",     scalar<compare<u32, eq>>},
    {0x07, "s_cmp_lg_u32",     scalar<compare<u32, lg>>},
    {0x08, "s_cmp_gt_u32",     scalar<compare<u32, gt>>},
    {0x09, "s_cmp_ge_u32",     scalar<compare<u32, ge>>},
    {0x0a, "s_cmp_lt_u32",     scalar<compare<u32, lt>>},
    {0x0b, "s_cmp_le_u32",     scalar<compare<u32, le>>},
    {0x0c, "s_bitcmp0_b32",    scalar<s_bitcmp<u32, false>>},
    {0x0d, "s_bitcmp1_b32",    scalar<s_bitcmp<u32, true>>},
    {0x0e, "s_bitcmp0_b64",    scalar<s_bitcmp<u64, false>>},
    {0x0f, "s_bitcmp1_b64",    scalar<s_bitcmp<u64, true>>},
    {0x10, "s_setvskip"},
    {0x11, "s_set_gpr_idx_on", with_types<void, u32>(untuned<s_set_gpr_idx_on>)},
    {0x12, "s_cmp_eq_u64",     scalar<compare<u64, eq>>},
    {0x13, "s_cmp_lg_u64",     scalar<compare<u64, lg>>},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x60> sop2_opcodes(sop2);
constinit const DispatchArray<0x80> sopc_opcodes(sopc);

}  // namespace pa::sim
