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

/// What an opcode does. A row that leaves this empty only names an opcode that the simulator lacks.
struct Semantics {
  Variants<Handler> run;
  Type result;
  std::array<Type, 3> sources{};
  bool carries = false;          ///< Writes a lane mask beside its result.
  Handler saturating = nullptr;  ///< Replaces `run` when an integer instruction has CLAMP set.
};

/// A handler that reads the instruction's fields itself.
template <Handler Function>
constexpr Semantics does{untuned<Function>};

inline void do_nothing(Wave& /*wave*/, const Instruction& /*in*/) {}

/// For waits, priorities and cache control: here every instruction completes at issue.
constexpr Semantics no_effect = does<do_nothing>;

/// What sets a row apart from the others of its encoding.
enum Trait : u16 {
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
