// SOPP and SOPK: branches, barriers, traps, the MODE register, and arithmetic with an immediate.
#include "sim/core/fault.hpp"
#include "sim/isa/scalar.hpp"

namespace pa::sim {
namespace {

template <Wave::State State>
void enter(Wave& wave, const Instruction& /*in*/) {
  wave.state = State;
}

void s_endpgm(Wave& wave, const Instruction& /*in*/) {
  wave.loads.land_all(wave);
  wave.state = Wave::State::ended;
}

void s_waitcnt(Wave& wave, const Instruction& in) { wave.loads.await(wave, Wait(in)); }

void s_branch(Wave& wave, const Instruction& in) { wave.branch(in); }

template <u16 Status, bool Value>
void branch_if(Wave& wave, const Instruction& in) {
  if ((wave.scalar(Word{.code = Status}) != 0) == Value) wave.branch(in);
}

void s_call(Wave& wave, const Instruction& in) {
  wave.branch(in);
  wave.set_pair(in.sdst, wave.address_after(in));
}

/// The numbers are those of the HSA trap handler (LLVM's AMDGPU guide, "Trap Handler ABI").
void s_trap(Wave& /*wave*/, const Instruction& in) {
  constexpr u32 abort = 2;
  constexpr u32 debugger_only = 3;
  const u32 id = field(in.bits, 7, 0);
  if (id == abort) throw Fault{Stop::Kind::trap, "the kernel trapped, as abort() or assert() does"};
  if (id != debugger_only) unsupported(fmt::format("the handler of trap {}", id));
}

void s_set_gpr_idx_off(Wave& wave, const Instruction& /*in*/) {
  wave.mode.bits &= ~Mode::gpr_index_enable;
  wave.state = Wave::State::yielding;
}

void s_set_gpr_idx_mode(Wave& wave, const Instruction& in) {
  wave.s[code::m0] = blend(0xf000, field(in.bits, 3, 0) << 12, wave.s[code::m0]);
}

/// The bits of MODE that a hwreg() operand names.
struct ModeField {
  explicit ModeField(const Instruction& in)
      : offset(field(in.bits, 10, 6)), mask(~0U >> (31 - field(in.bits, 15, 11)) << offset) {
    constexpr u32 mode_id = 1;
    const u32 id = field(in.bits, 5, 0);
    if (id != mode_id) unsupported(fmt::format("hardware register {}", id));
  }
  u32 offset;
  u32 mask;
};

void s_getreg(Wave& wave, const Instruction& in) {
  const ModeField bits(in);
  wave.s[in.sdst] = (wave.mode.bits & bits.mask) >> bits.offset;
}

void s_setreg(Wave& wave, const Instruction& in) {
  const ModeField bits(in);
  wave.mode.bits = blend(bits.mask, wave.scalar(in.src[0].low) << bits.offset, wave.mode.bits);
  wave.mode.check();
  wave.state = Wave::State::yielding;  // A turn starts by taking on the wave's mode.
}

i32 s_movk(i32 /*destination*/, i32 immediate) { return immediate; }
i32 s_cmovk(i32 destination, i32 immediate, bool scc) { return scc ? immediate : destination; }

// clang-format off
constexpr Opcode sopp[] = {
    {0x00, "s_nop",              no_effect},
    {0x01, "s_endpgm",           does<s_endpgm>, never_goes_on},
    {0x02, "s_branch",           does<s_branch>, branches | never_goes_on},
    {0x03, "s_wakeup",           no_effect},
    {0x04, "s_cbranch_scc0",     does<branch_if<code::scc, false>>, branches},
    {0x05, "s_cbranch_scc1",     does<branch_if<code::scc, true>>, branches},
    {0x06, "s_cbranch_vccz",     does<branch_if<code::vccz, true>>, branches | reads_vcc},
    {0x07, "s_cbranch_vccnz",    does<branch_if<code::vccz, false>>, branches | reads_vcc},
    {0x08, "s_cbranch_execz",    does<branch_if<code::execz, true>>, branches},
    {0x09, "s_cbranch_execnz",   does<branch_if<code::execz, false>>, branches},
    {0x0a, "s_barrier",          does<enter<Wave::State::at_barrier>>},
    {0x0b, "s_setkill"},
    {0x0c, "s_waitcnt",          does<s_waitcnt>},
    {0x0d, "s_sethalt"},
    {0x0e, "s_sleep",            does<enter<Wave::State::yielding>>},
    {0x0f, "s_setprio",          no_effect},
    {0x10, "s_sendmsg"},
    {0x11, "s_sendmsghalt"},
    {0x12, "s_trap",             does<s_trap>, never_goes_on},
    {0x13, "s_icache_inv",       no_effect},
    {0x14, "s_incperflevel",     no_effect},
    {0x15, "s_decperflevel",     no_effect},
    {0x16, "s_ttracedata",       no_effect},
    {0x1b, "s_endpgm_saved"},
    {0x1c, "s_set_gpr_idx_off",  does<s_set_gpr_idx_off>},
    {0x1d, "s_set_gpr_idx_mode", does<s_set_gpr_idx_mode>},
};

constexpr Opcode sopk[] = {
    {0x00, "s_movk_i32",         with_widths(scalar<s_movk>, {1})},
    {0x01, "s_cmovk_i32",        scalar<s_cmovk>},
    {0x02, "s_cmpk_eq_i32",      scalar<compare<i32, eq>>},
    {0x03, "s_cmpk_lg_i32",      scalar<compare<i32, lg>>},
    {0x04, "s_cmpk_gt_i32",      scalar<compare<i32, gt>>},
    {0x05, "s_cmpk_ge_i32",      scalar<compare<i32, ge>>},
    {0x06, "s_cmpk_lt_i32",      scalar<compare<i32, lt>>},
    {0x07, "s_cmpk_le_i32",      scalar<compare<i32, le>>},
    {0x08, "s_cmpk_eq_u32",      scalar<compare<u32, eq>>},
    {0x09, "s_cmpk_lg_u32",      scalar<compare<u32, lg>>},
    {0x0a, "s_cmpk_gt_u32",      scalar<compare<u32, gt>>},
    {0x0b, "s_cmpk_ge_u32",      scalar<compare<u32, ge>>},
    {0x0c, "s_cmpk_lt_u32",      scalar<compare<u32, lt>>},
    {0x0d, "s_cmpk_le_u32",      scalar<compare<u32, le>>},
    {0x0e, "s_addk_i32",         scalar<add_signed>},
    {0x0f, "s_mulk_i32",         scalar<mul<i32>>},
    {0x10, "s_cbranch_i_fork"},
    {0x11, "s_getreg_b32",       does<s_getreg, 1>},
    {0x12, "s_setreg_b32",       does<s_setreg, 0, 1>},
    {0x14, "s_setreg_imm32_b32", does<s_setreg>, literal_operand},
    {0x15, "s_call_b64",         does<s_call, 2>, never_goes_on},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x80> sopp_opcodes(sopp);
constinit const DispatchArray<0x20> sopk_opcodes(sopk);

}  // namespace pa::sim
