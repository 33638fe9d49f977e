// A decoded instruction. The decoder resolves every encoding of an operand to the same few forms,
// so one handler serves the 32-bit, VOP3, SDWA and DPP encodings of its opcode.
#pragma once

#include <array>
#include <string>

#include "sim/core/lanes.hpp"

namespace pa::sim {

struct Instruction;
struct Opcode;
struct Wave;

using Handler = void (*)(Wave&, const Instruction&);

/// The manual's microcode formats. Each has an opcode space of its own.
enum class Encoding : u8 {
  sop1,
  sop2,
  sopc,
  sopk,
  sopp,
  smem,
  vop1,
  vop2,
  vopc,
  vop3,
  vop3p,
  mfma,  ///< The manual's VOP3P-MAI.
  ds,
  mubuf,
  mtbuf,
  flat,
  global,
  scratch,
  undefined,
};

/// How a VOP1, VOP2 or VOPC opcode is encoded.
enum class Form : u8 { only, e32, e64, sdwa, dpp };

/// The numbers of operands, as in the manual. Those from 0 to 127 are scalar registers.
namespace code {
constexpr u16 vcc = 106;
constexpr u16 m0 = 124;
constexpr u16 off = 127;  ///< In a SADDR field: no scalar address.
constexpr u16 exec = 126;
constexpr u16 scalar_end = 128;
constexpr u16 sdwa = 249;
constexpr u16 dpp = 250;
constexpr u16 vccz = 251;
constexpr u16 execz = 252;
constexpr u16 scc = 253;
constexpr u16 constant = 255;  ///< A literal; after decoding, any constant.
constexpr u16 vector = 256;    ///< Add an index into Wave::v.
}  // namespace code

/// Indices into Wave::v. The longest operand, 32 registers, fits after any index that an
/// instruction can encode, so no handler needs to check one.
namespace reg {
constexpr u16 first_agpr = 256;
constexpr u16 longest_operand = 32;
constexpr u16 dpp_source = 512 + longest_operand;  ///< Two: source 0 after its lanes have moved.
constexpr u16 sources = dpp_source + 2;            ///< Six: source words after their modifiers.
constexpr u16 result = sources + 6;                ///< Two: a result before its modifiers and EXEC.
constexpr u16 mask = result + 2;                   ///< A lane mask, spread over the lanes.
constexpr u16 loaded = mask + 1;                   ///< Four: the data of a load that lands later.
constexpr u16 count = loaded + 4;
}  // namespace reg

/// A part of a register, numbered as SDWA does.
enum class Part : u8 { byte0, byte1, byte2, byte3, word0, word1, dword };

constexpr int width_of(Part part) {
  return part == Part::dword ? 32 : part >= Part::word0 ? 16 : 8;
}

constexpr int shift_of(Part part) {
  return part == Part::dword ? 0 : static_cast<int>(part) % 4 * width_of(part);
}

/// Up to 32 bits of a source operand.
struct Word {
  u32 constant = 0;
  u16 code = code::constant;
  Part part = Part::dword;
  bool direct : 1 = false;  ///< A vector register with no modifier: the fast path.
  bool sign_extend : 1 = false;
  bool abs : 1 = false;
  bool neg : 1 = false;
  bool half : 1 = false;   ///< The sign that abs and neg change is bit 15.
  bool widen : 1 = false;  ///< An f16 that the instruction wants as f32.

  constexpr bool is_vector() const { return code >= code::vector; }
  constexpr int index() const { return code - code::vector; }
};

/// `high` is the upper half of a 64-bit operand, or the second element of a packed one.
struct Operand {
  Word low;
  Word high;
};

/// What happens to the bits of a register outside the part that is written, numbered as SDWA does.
enum class Rest : u8 { zero, sign_extend, preserve };

struct Destination {
  u16 index = 0;  ///< Into Wave::v.
  Part part = Part::dword;
  Rest rest = Rest::zero;
  u8 omod = 0;
  bool clamp = false;
  bool direct = false;  ///< No modifier: the fast path.
};

struct Instruction {
  Handler execute = nullptr;
  Destination dst;
  std::array<Operand, 3> src;
  i32 immediate = 0;  ///< SIMM16, a memory offset, or a truth table.
  u8 sdst = 0;
  u8 size = 4;
  Encoding encoding = Encoding::undefined;
  Form form = Form::only;
  u64 bits = 0;                    ///< As encoded.
  Handler after_dpp = nullptr;     ///< The opcode's own handler, when `execute` moves lanes first.
  const Opcode* opcode = nullptr;  ///< Null when no table has it.
  const char* gap = nullptr;       ///< An operand or modifier that the simulator lacks.
  u32 pc = 0;
  u16 number = 0;  ///< The opcode within `encoding`.
};

/// The mnemonic as llvm-objdump prints it; without one, the encoding, opcode and raw words.
std::string name_of(const Instruction& instruction);

/// The first one or two words, as llvm-objdump prints them.
std::string raw_words(const Instruction& instruction);

}  // namespace pa::sim
