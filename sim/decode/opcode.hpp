// The rows of the opcode tables, and the dispatch arrays that are built from them at compile time.
// The tables themselves are in sim/isa, one file for each family of the manual's chapter 12.
#pragma once

#include <array>
#include <span>

#include "sim/core/host_cpu.hpp"
#include "sim/decode/instruction.hpp"
#include "sim/sim.hpp"

namespace pa::sim {

/// What the decoder must know of an operand to resolve its constants and modifiers.
struct Type {
  enum Kind : u8 {
    none,
    unsigned_integer,
    signed_integer,
    floating,
    brain_float,
    mixed,  ///< f32 or f16, as OP_SEL_HI says.
    mask,   ///< One bit a lane, in a pair of scalar registers.
  };
  Kind kind = none;
  u8 bits = 0;  ///< Of each element.
  bool pair = false;

  constexpr bool is_float() const {
    return kind == floating || kind == brain_float || kind == mixed;
  }
  constexpr int registers() const { return bits * (pair ? 2 : 1) > 32 ? 2 : 1; }
};

/// How many registers each operand has: 0 for one that the opcode lacks.
struct Widths {
  u8 result = 0;
  std::array<u8, 3> sources{};
};

/// The kinds of arithmetic on the matrix cores, which have latencies of their own.
enum class MatrixUnit : u8 { none, narrow, single, wide };

/// What an opcode does. A row that leaves this empty only names an opcode that the simulator lacks.
struct Semantics {
  Variants<Handler> run;
  Type result;
  std::array<Type, 3> sources{};
  bool carries = false;          ///< Writes a lane mask beside its result.
  Handler saturating = nullptr;  ///< Replaces `run` when an integer instruction has CLAMP set.
  Widths widths;
  MatrixUnit unit = MatrixUnit::none;
  u8 passes = 0;  ///< For how long a matrix instruction holds its unit, on gfx942.
};

constexpr Semantics with_widths(Semantics semantics, Widths widths) {
  semantics.widths = widths;
  return semantics;
}

constexpr u8 registers_for(u32 bytes) { return static_cast<u8>((bytes + 3) / 4); }

/// A handler that reads the instruction's fields itself, and the widths of its result and sources.
template <Handler Function, u8 Result = 0, u8... Sources>
constexpr Semantics does = with_widths({untuned<Function>}, {Result, {Sources...}});

inline void do_nothing(Wave& /*wave*/, const Instruction& /*in*/) {}

/// For wait states, priorities and cache control, which are not simulated.
constexpr Semantics no_effect = does<do_nothing>;

/// What sets a row apart from the others of its encoding.
enum Trait : u32 {
  gfx942_only = 1 << 0,
  gfx950_only = 1 << 1,
  one_form = 1 << 2,         ///< A VOP1 or VOP2 opcode with no VOP3, SDWA or DPP form.
  accumulates = 1 << 3,      ///< Source 2 is the destination.
  literal_factor = 1 << 4,   ///< A literal follows, and is source 1.
  literal_operand = 1 << 5,  ///< A literal follows, and is the last source.
  reads_agpr = 1 << 6,
  writes_agpr = 1 << 7,
  writes_sgpr = 1 << 8,        ///< The VDST field names a scalar register.
  writes_high_half = 1 << 9,   ///< Of a 16-bit result; the low half stays.
  clears_high_half = 1 << 10,  ///< Where other VOP3 opcodes with a 16-bit result keep it.
  truth_table = 1 << 11,       ///< The modifier fields hold one.
  // These tell effects_of() and the rules of hazards what the operands do not.
  writes_exec = 1 << 12,
  reads_vcc = 1 << 13,
  reads_m0 = 1 << 14,
  swaps = 1 << 15,  ///< Reads and writes both the destination and source 0.
  transcendental = 1 << 16,
  sums_products = 1 << 17,
  picks_lane = 1 << 18,     ///< Reads or writes one lane, whatever EXEC says.
  crosses_rows = 1 << 19,   ///< The v_permlane instructions.
  any_format = 1 << 20,     ///< CBSZ and BLGP give the formats of A and B.
  branches = 1 << 21,       ///< May go to the address in its immediate.
  never_goes_on = 1 << 22,  ///< The next instruction follows only after a return, if at all.
};

struct Opcode {
  u16 number = 0;
  const char* mnemonic = nullptr;  ///< Vector memory rows leave out "buffer_", "global_" and so on.
  Semantics semantics;
  int traits = 0;

  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
  constexpr bool exists_on(Target target) const {
    return !has(target == Target::gfx942 ? gfx950_only : gfx942_only);
  }
};

/// The rows of one encoding by target and opcode; null where there is none.
template <size_t Size>
class DispatchArray {
 public:
  template <class... Rows>
  consteval explicit DispatchArray(const Rows&... tables) {
    (add(tables), ...);
  }

  constexpr const Opcode* find(Target target, u32 number) const {
    return number < Size ? rows_[static_cast<int>(target)][number] : nullptr;
  }

 private:
  static void two_rows_have_the_same_opcode() {}  // Not constexpr: a call fails the build.

  constexpr void add(std::span<const Opcode> table) {
    for (const Opcode& row : table) {
      for (const Target target : {Target::gfx942, Target::gfx950}) {
        if (!row.exists_on(target)) continue;
        const Opcode*& slot = rows_[static_cast<int>(target)].at(row.number);
        if (slot != nullptr) two_rows_have_the_same_opcode();
        slot = &row;
      }
    }
  }

  std::array<std::array<const Opcode*, Size>, 2> rows_{};
};

extern const DispatchArray<0x100> sop1_opcodes;
extern const DispatchArray<0x60> sop2_opcodes;
extern const DispatchArray<0x80> sopc_opcodes;
extern const DispatchArray<0x20> sopk_opcodes;
extern const DispatchArray<0x80> sopp_opcodes;
extern const DispatchArray<0x100> smem_opcodes;
extern const DispatchArray<0x80> vop1_opcodes;
extern const DispatchArray<0x40> vop2_opcodes;
extern const DispatchArray<0x100> vopc_opcodes;
extern const DispatchArray<0x300> vop3_opcodes;
extern const DispatchArray<0x80> vop3p_opcodes;
extern const DispatchArray<0x80> mfma_opcodes;
extern const DispatchArray<0x100> ds_opcodes;
extern const DispatchArray<0x80> mubuf_opcodes;
extern const DispatchArray<0x80> flat_opcodes;
extern const DispatchArray<0x80> global_opcodes;
extern const DispatchArray<0x80> scratch_opcodes;

/// The row for an opcode, or null.
const Opcode* find_opcode(Target target, Encoding encoding, u32 number);

}  // namespace pa::sim
