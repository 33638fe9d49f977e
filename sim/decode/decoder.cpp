// Tells the encodings apart, and decodes the scalar and memory ones. The bit positions are those of
// the chapter "Microcode Formats" in AMD's CDNA3 and CDNA4 instruction set references.
#include "sim/decode/decoder.hpp"

#include <utility>

#include "sim/core/fault.hpp"
#include "sim/isa/dpp.hpp"

namespace pa::sim {
namespace {

constexpr Type dword{Type::unsigned_integer, 32};
constexpr Type qword{Type::unsigned_integer, 64};
constexpr int widest_access = 4;  ///< In registers.

void missing(Wave& /*wave*/, const Instruction& in) { unsupported(name_of_missing(in)); }

void undefined(Wave& /*wave*/, const Instruction& /*in*/) {
  throw Fault{Stop::Kind::illegal_instruction, "no instruction has this encoding"};
}

void of_the_other_chip(Wave& /*wave*/, const Instruction& in) {
  throw Fault{Stop::Kind::illegal_instruction,
              std::string("only ") + (in.opcode->has(gfx950_only) ? "gfx950" : "gfx942") +
                  " has this instruction"};
}

}  // namespace

bool is_missing(const Instruction& instruction) { return instruction.execute == missing; }

std::string name_of_missing(const Instruction& instruction) {
  if (instruction.gap == nullptr) return name_of(instruction);
  return name_of(instruction) + " with " + instruction.gap;
}

Instruction Decoder::decode(u64 bits, u32 pc) {
  in_ = {.bits = bits, .pc = pc};
  has_literal_ = false;
  saturates_ = false;
  decode_fields();
  choose_handler();
  if (in_.size == 4) in_.bits = get(31, 0);
  return in_;
}

void Decoder::decode_fields() {
  if (get(31, 25) == 0b0111111) return vop_32bit(Encoding::vop1, get(16, 9));
  if (get(31, 25) == 0b0111110) return vop_32bit(Encoding::vopc, get(24, 17));
  if (!flag(31)) return vop_32bit(Encoding::vop2, get(30, 25));
  if (get(31, 23) == 0b101111101) return scalar_alu(Encoding::sop1, get(15, 8));
  if (get(31, 23) == 0b101111110) return scalar_alu(Encoding::sopc, get(22, 16));
  if (get(31, 23) == 0b101111111) {
    select(Encoding::sopp, get(22, 16), 4);
    in_.immediate = sign_extend(get(15, 0), 16);
    return;
  }
  if (get(31, 28) == 0b1011) return sopk();
  if (get(31, 30) == 0b10) return scalar_alu(Encoding::sop2, get(29, 23));
  if (get(31, 23) == 0b110100111) return vop3p();
  switch (get(31, 26)) {
    case 0b110000:
      return smem();
    case 0b110100:
      return vop3();
    case 0b110110:
      return ds();
    case 0b110111:
      return flat();
    case 0b111000:
      return mubuf();
    case 0b111010:
      select(Encoding::mtbuf, get(18, 15), 8);
      return;
    default:
      return;
  }
}

/// Looks the opcode up, on the other chip if this one lacks it. True if a row has it.
bool Decoder::select(Encoding encoding, u32 number, int size) {
  const Target other = target_ == Target::gfx942 ? Target::gfx950 : Target::gfx942;
  in_.encoding = encoding;
  in_.number = static_cast<u16>(number);
  in_.size = static_cast<u8>(size);
  in_.opcode = find_opcode(target_, encoding, number);
  if (in_.opcode == nullptr) in_.opcode = find_opcode(other, encoding, number);
  if (in_.opcode != nullptr &&
      (in_.opcode->has(literal_factor) || in_.opcode->has(literal_operand))) {
    in_.size = 8;
    has_literal_ = true;
  }
  return in_.opcode != nullptr;
}

void Decoder::choose_handler() {
  if (in_.opcode == nullptr) {
    in_.execute = in_.encoding == Encoding::undefined ? undefined : missing;
  } else if (!in_.opcode->exists_on(target_)) {
    in_.execute = of_the_other_chip;
  } else if (semantics().run[isa_] == nullptr) {
    in_.gap = nullptr;
    in_.execute = missing;
  } else if (in_.gap != nullptr) {
    in_.execute = missing;
  } else {
    in_.execute = saturates_ ? semantics().saturating : semantics().run[isa_];
    if (in_.form == Form::dpp) in_.after_dpp = std::exchange(in_.execute, dpp_handler(isa_));
  }
}

/// SOP1, SOP2 and SOPC. The second source of a SOP1 opcode is its destination.
void Decoder::scalar_alu(Encoding encoding, u32 number) {
  const u32 sdst = get(22, 16);
  const u32 source0 = get(7, 0);
  const u32 source1 = encoding == Encoding::sop1 ? sdst : get(15, 8);
  has_literal_ = source0 == code::constant || source1 == code::constant;
  if (!select(encoding, number, has_literal_ ? 8 : 4)) return;
  in_.sdst = static_cast<u8>(sdst);
  in_.src[0] = operand(source0, semantics().sources[0]);
  in_.src[1] = operand(source1, semantics().sources[1]);
}

/// The sources are the destination and the immediate.
void Decoder::sopk() {
  if (!select(Encoding::sopk, get(27, 23), 4)) return;
  in_.sdst = static_cast<u8>(get(22, 16));
  in_.immediate = sign_extend(get(15, 0), 16);
  in_.src[0] = operand(has_literal_ ? code::constant : in_.sdst, dword);
  const bool is_signed = semantics().sources[1].kind == Type::signed_integer;
  in_.src[1].low.constant = is_signed ? in_.immediate : get(15, 0);
}

/// The sources are the base, or a buffer descriptor, and an offset.
void Decoder::smem() {
  if (!select(Encoding::smem, get(25, 18), 8)) return;
  const bool has_immediate = flag(17);
  in_.sdst = static_cast<u8>(get(12, 6));
  in_.src[0] = operand(get(5, 0) * 2, qword);
  if (has_immediate) in_.immediate = sign_extend(get(52, 32), 21);
  if (flag(14)) {
    in_.src[1] = operand(get(63, 57), dword);
  } else if (!has_immediate) {
    in_.src[1] = operand(get(38, 32), dword);
  }
}

/// The sources are the address and two data operands.
void Decoder::ds() {
  if (!select(Encoding::ds, get(24, 17), 8)) return;
  const u32 file = flag(25) ? reg::first_agpr : 0;
  in_.immediate = static_cast<i32>(get(15, 0));
  in_.src[0].low = vector_word(get(39, 32), 1);
  in_.src[1].low = vector_word(file + get(47, 40), widest_access);
  in_.src[2].low = vector_word(file + get(55, 48), widest_access);
  in_.dst.index = use_registers(file + get(63, 56), widest_access);
  if (flag(16)) lacks("the global data share");
}

/// The sources are the vector address, the data, and the descriptor with the scalar offset.
void Decoder::mubuf() {
  if (!select(Encoding::mubuf, get(24, 18), 8)) return;
  const u32 data = (flag(55) ? reg::first_agpr : 0) + get(47, 40);
  in_.immediate = static_cast<i32>(get(11, 0));
  in_.src[0].low = vector_word(get(39, 32), 2);
  in_.src[1].low = vector_word(data, widest_access);
  in_.src[2] = {operand(get(52, 48) * 4, dword).low, operand(get(63, 56), dword).low};
  in_.dst.index = use_registers(data, widest_access);
}

/// FLAT, GLOBAL and SCRATCH. The sources are the vector address, the data and the scalar address.
void Decoder::flat() {
  constexpr Encoding segments[] = {Encoding::flat, Encoding::scratch, Encoding::global,
                                   Encoding::undefined};
  const Encoding encoding = segments[get(15, 14)];
  if (!select(encoding, get(24, 18), 8)) return;
  const u32 file = flag(55) ? reg::first_agpr : 0;
  const bool is_flat = encoding == Encoding::flat;
  in_.immediate = is_flat ? static_cast<i32>(get(11, 0)) : sign_extend(get(12, 0), 13);
  if (encoding != Encoding::scratch || flag(13)) in_.src[0].low = vector_word(get(39, 32), 2);
  in_.src[1].low = vector_word(file + get(47, 40), widest_access);
  if (!is_flat && get(54, 48) != code::off) in_.src[2] = operand(get(54, 48), qword);
  in_.dst.index = use_registers(file + get(63, 56), widest_access);
  if (encoding != Encoding::scratch && flag(13)) lacks("bit 13 set");
}

}  // namespace pa::sim
