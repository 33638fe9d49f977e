// SOP1: scalar moves, bit counts, indirect jumps, and the EXEC updates of divergent control flow.
#include "sim/core/fault.hpp"
#include "sim/isa/scalar.hpp"

namespace pa::sim {
namespace {

template <class T>
T s_cmov(T value, T destination, bool scc) {
  return scc ? value : destination;
}

template <class T, bool Value>
i32 s_bcnt(T value) {
  return std::popcount(Value ? value : ~value);
}

template <class T>
i32 s_ff0(T value) {
  return first_one_from_low<T>(~value);
}

template <int Bits>
i32 s_sext(u32 value) {
  return sign_extend(value, Bits);
}

template <class T, bool Value>
T s_bitset(u32 index, T destination) {
  const T one = shift_left<T>(1, index);
  return Value ? destination | one : destination & ~one;
}

/// For each group of four bits that has a one: four ones (s_wqm), or one (s_quadmask).
template <class T, int Width>
T any_in_quad(T value) {
  T result = 0;
  for (int quad = 0; quad < bits_in<T> / 4; ++quad) {
    if ((value >> 4 * quad & 0xf) != 0) result |= bit_mask<T>(Width, Width * quad);
  }
  return result;
}

u32 s_abs(i32 value) { return value < 0 ? sub(0, value) : value; }

u64 s_bitreplicate(u32 value) {
  u64 result = 0;
  for_lanes_in(value, [&](int index) { result |= u64{3} << 2 * index; });
  return result;
}

void s_getpc(Wave& wave, const Instruction& in) { wave.set_pair(in.sdst, wave.address_after(in)); }

void s_setpc(Wave& wave, const Instruction& in) { wave.jump_to(wave.scalar(in.src[0])); }

void s_swappc(Wave& wave, const Instruction& in) {
  s_setpc(wave, in);
  s_getpc(wave, in);
}

/// EXEC = Combine(S0, EXEC). The destination gets the old EXEC, or with `Save` off the new one.
template <auto Combine, bool Save>
void update_exec(Wave& wave, const Instruction& in) {
  const LaneMask before = wave.exec();
  const LaneMask after = Combine(wave.scalar(in.src[0]), before);
  wave.set_pair(in.sdst, Save ? before : after);
  wave.set_exec(after);
  wave.scc = after != 0;
}

template <auto Combine>
constexpr Semantics saveexec = with_types<u64, u64>(untuned<update_exec<Combine, true>>);
template <auto Combine>
constexpr Semantics wrexec = with_types<u64, u64>(untuned<update_exec<Combine, false>>);

int relative_to_m0(const Wave& wave, u32 sgpr) {
  const u64 index = u64{sgpr} + wave.s[code::m0];
  if (index >= code::vcc) unsupported("M0-relative addressing beyond the SGPRs");
  return static_cast<int>(index);
}

template <class T>
void s_movrels(Wave& wave, const Instruction& in) {
  set_scalar_result(wave, in, static_cast<T>(wave.pair(relative_to_m0(wave, in.src[0].low.code))));
}

template <class T>
void s_movreld(Wave& wave, const Instruction& in) {
  const T value = scalar_source<T>(wave, in, 0);
  std::memcpy(&wave.s[relative_to_m0(wave, in.sdst)], &value, sizeof value);
}

void s_set_gpr_idx_idx(Wave& wave, const Instruction& in) {
  wave.s[code::m0] = blend(0xff, wave.scalar(in.src[0].low), wave.s[code::m0]);
}

// clang-format off
constexpr Opcode sop1[] = {
    {0x00, "s_mov_b32",              scalar<identity<u32>>},
    {0x01, "s_mov_b64",              scalar<identity<u64>>},
    {0x02, "s_cmov_b32",             scalar<s_cmov<u32>>},
    {0x03, "s_cmov_b64",             scalar<s_cmov<u64>>},
    {0x04, "s_not_b32",              tested<bit_not<u32>>},
    {0x05, "s_not_b64",              tested<bit_not<u64>>},
    {0x06, "s_wqm_b32",              tested<any_in_quad<u32, 4>>},
    {0x07, "s_wqm_b64",              tested<any_in_quad<u64, 4>>},
    {0x08, "s_brev_b32",             scalar<reverse_bits<u32>>},
    {0x09, "s_brev_b64",             scalar<reverse_bits<u64>>},
    {0x0a, "s_bcnt0_i32_b32",        tested<s_bcnt<u32, false>>},
    {0x0b, "s_bcnt0_i32_b64",        tested<s_bcnt<u64, false>>},
    {0x0c, "s_bcnt1_i32_b32",        tested<s_bcnt<u32, true>>},
    {0x0d, "s_bcnt1_i32_b64",        tested<s_bcnt<u64, true>>},
    {0x0e, "s_ff0_i32_b32",          scalar<s_ff0<u32>>},
    {0x0f, "s_ff0_i32_b64",          scalar<s_ff0<u64>>},
    {0x10, "s_ff1_i32_b32",          scalar<first_one_from_low<u32>>},
    {0x11, "s_ff1_i32_b64",          scalar<first_one_from_low<u64>>},
    {0x12, "s_flbit_i32_b32",        scalar<first_one_from_high<u32>>},
    {0x13, "s_flbit_i32_b64",        scalar<first_one_from_high<u64>>},
    {0x14, "s_flbit_i32",            scalar<first_one_from_high<i32>>},
    {0x15, "s_flbit_i32_i64",        scalar<first_one_from_high<i64>>},
    {0x16, "s_sext_i32_i8",          scalar<s_sext<8>>},
    {0x17, "s_sext_i32_i16",         scalar<s_sext<16>>},
    {0x18, "s_bitset0_b32",          scalar<s_bitset<u32, false>>},
    {0x19, "s_bitset0_b64",          scalar<s_bitset<u64, false>>},
    {0x1a, "s_bitset1_b32",          scalar<s_bitset<u32, true>>},
    {0x1b, "s_bitset1_b64",          scalar<s_bitset<u64, true>>},
    {0x1c, "s_getpc_b64",            does<s_getpc, 2>},
    {0x1d, "s_setpc_b64",            with_types<void, u64>(untuned<s_setpc>), never_goes_on},
    {0x1e, "s_swappc_b64",           with_types<u64, u64>(untuned<s_swappc>), never_goes_on},
    {0x1f, "s_rfe_b64"},
    {0x20, "s_and_saveexec_b64",     saveexec<bit_and<u64>>, writes_exec},
    {0x21, "s_or_saveexec_b64",      saveexec<bit_or<u64>>, writes_exec},
    {0x22, "s_xor_saveexec_b64",     saveexec<bit_xor<u64>>, writes_exec},
    {0x23, "s_andn2_saveexec_b64",   saveexec<and_not<u64>>, writes_exec},
    {0x24, "s_orn2_saveexec_b64",    saveexec<or_not<u64>>, writes_exec},
    {0x25, "s_nand_saveexec_b64",    saveexec<nand<u64>>, writes_exec},
    {0x26, "s_nor_saveexec_b64",     saveexec<nor<u64>>, writes_exec},
    {0x27, "s_xnor_saveexec_b64",    saveexec<xnor<u64>>, writes_exec},
    {0x28, "s_quadmask_b32",         tested<any_in_quad<u32, 1>>},
    {0x29, "s_quadmask_b64",         tested<any_in_quad<u64, 1>>},
    {0x2a, "s_movrels_b32",          with_types<u32, u32>(untuned<s_movrels<u32>>), reads_m0},
    {0x2b, "s_movrels_b64",          with_types<u64, u64>(untuned<s_movrels<u64>>), reads_m0},
    {0x2c, "s_movreld_b32",          with_types<u32, u32>(untuned<s_movreld<u32>>), reads_m0},
    {0x2d, "s_movreld_b64",          with_types<u64, u64>(untuned<s_movreld<u64>>), reads_m0},
    {0x2e, "s_cbranch_join"},
    {0x30, "s_abs_i32",              tested<s_abs>},
    {0x32, "s_set_gpr_idx_idx",      with_types<void, u32>(untuned<s_set_gpr_idx_idx>)},
    {0x33, "s_andn1_saveexec_b64",   saveexec<reversed<and_not<u64>>>, writes_exec},
    {0x34, "s_orn1_saveexec_b64",    saveexec<reversed<or_not<u64>>>, writes_exec},
    {0x35, "s_andn1_wrexec_b64",     wrexec<reversed<and_not<u64>>>, writes_exec},
    {0x36, "s_andn2_wrexec_b64",     wrexec<and_not<u64>>, writes_exec},
    {0x37, "s_bitreplicate_b64_b32", scalar<s_bitreplicate>},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x100> sop1_opcodes(sop1);

}  // namespace pa::sim
