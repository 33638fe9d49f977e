// Decodes VOP1, VOP2 and VOPC in their four forms, and VOP3, VOP3P and the matrix instructions.
#include <utility>

#include "sim/decode/decoder.hpp"
#include "sim/isa/dpp.hpp"

namespace pa::sim {
namespace {

// VOP3's opcode space starts with those of the three 32-bit encodings.
constexpr u32 vop2_in_vop3 = 0x100;
constexpr u32 vop1_in_vop3 = 0x140;
constexpr u32 first_vop3_only = 0x1c0;

constexpr Part half_part(bool high) { return high ? Part::word1 : Part::word0; }

}  // namespace

void Decoder::vop_32bit(Encoding encoding, u32 number) {
  const u32 source0 = get(8, 0);
  const bool extended = source0 == code::sdwa || source0 == code::dpp;
  has_literal_ = source0 == code::constant;
  if (!select(encoding, number, has_literal_ || extended ? 8 : 4)) return;

  Sources sources{{{source0}, {code::vector + get(16, 9)}, {code::vcc}}};
  if (in_.opcode->has(literal_operand)) sources[2] = {code::constant};
  if (in_.opcode->has(literal_factor)) sources[2] = std::exchange(sources[1], {code::constant});
  in_.sdst = code::vcc;
  if (!in_.opcode->has(one_form)) {
    in_.form = Form::e32;
    if (source0 == code::sdwa) sdwa(sources);
    if (source0 == code::dpp) dpp(sources);
  }
  set_vector_operands(encoding == Encoding::vopc ? 0 : get(24, 17), sources);
}

void Decoder::sdwa(Sources& sources) {
  in_.form = Form::sdwa;
  const auto part = [&](int low) {
    if (get(low + 2, low) <= static_cast<u32>(Part::dword)) return Part(get(low + 2, low));
    lacks("a reserved SDWA select");
    return Part::dword;
  };
  const auto source = [&](u32 number, int low) {
    return Source{.code = (flag(low + 7) ? 0U : code::vector) + number,
                  .neg = flag(low + 4),
                  .abs = flag(low + 5),
                  .part = part(low),
                  .sign_extend = flag(low + 3)};
  };
  sources[0] = source(get(39, 32), 48);
  if (in_.encoding != Encoding::vop1) sources[1] = source(get(16, 9), 56);

  if (in_.encoding == Encoding::vopc) {
    if (flag(47)) in_.sdst = static_cast<u8>(get(46, 40));
  } else if (semantics().result.registers() == 1) {
    in_.dst.part = part(40);
    in_.dst.rest = Rest(get(44, 43));
    in_.dst.clamp = flag(45);
    in_.dst.omod = static_cast<u8>(get(47, 46));
    if (in_.dst.rest > Rest::preserve) lacks("a reserved DST_UNUSED");
  }
}

void Decoder::dpp(Sources& sources) {
  in_.form = Form::dpp;
  in_.immediate = use_registers(get(39, 32), 2);
  sources[0] = {.code = code::vector + get(39, 32), .neg = flag(52), .abs = flag(53)};
  if (semantics().sources[1].kind != Type::none) {
    sources[1].neg = flag(54);
    sources[1].abs = flag(55);
  }
  if (!is_dpp_control(get(48, 40))) lacks("a reserved DPP control");
  if (in_.encoding == Encoding::vopc) lacks("DPP");
}

void Decoder::vop3() {
  const u32 number = get(25, 16);
  const bool found = number >= first_vop3_only ? select(Encoding::vop3, number, 8)
                     : number >= vop1_in_vop3  ? select(Encoding::vop1, number - vop1_in_vop3, 8)
                     : number >= vop2_in_vop3  ? select(Encoding::vop2, number - vop2_in_vop3, 8)
                                               : select(Encoding::vopc, number, 8);
  if (!found) return;
  has_literal_ = false;
  if (in_.opcode->has(one_form)) return lacks("the VOP3 encoding");
  if (number < first_vop3_only) in_.form = Form::e64;

  Sources sources{{{get(40, 32)}, {get(49, 41)}, {get(58, 50)}}};
  const bool carries = semantics().carries;  // VOP3B, whose SDST takes the place of ABS and OP_SEL.
  if (in_.opcode->has(truth_table)) {
    in_.immediate = static_cast<i32>(get(60, 59) << 6 | get(10, 8) << 3 | get(63, 61));
  } else {
    for (int i = 0; i < 3; ++i) {
      sources[i].neg = flag(61 + i);
      sources[i].abs = !carries && flag(8 + i);
    }
    in_.dst.omod = static_cast<u8>(get(60, 59));
  }
  in_.dst.clamp = flag(15);
  in_.sdst = static_cast<u8>(carries ? get(14, 8) : get(6, 0));
  if (!carries) vop3_op_sel(sources);
  set_vector_operands(get(7, 0), sources);
}

/// OP_SEL picks the halves of 16-bit operands, and two of its bits the byte of an 8-bit one.
void Decoder::vop3_op_sel(Sources& sources) {
  u32 unused = get(14, 11);
  const auto take = [&](int high, int low) {
    const u32 value = field(unused, high, low);
    unused ^= value << low;
    return value;
  };
  if (in_.encoding == Encoding::vop3) {
    for (int i = 0; i < 3; ++i) {
      const Type type = semantics().sources[i];
      if (type.bits == 16 && !type.pair) sources[i].part = half_part(take(i, i) != 0);
    }
    if (semantics().sources[0].bits == 8) sources[0].part = Part(take(1, 0));
    const Type result = semantics().result;
    if (result.bits <= 16 && !result.pair) {
      in_.dst.part = result.bits == 8 ? Part(take(3, 2)) : half_part(take(3, 3) != 0);
      const bool clears = in_.opcode->has(clears_high_half) && in_.dst.part == Part::word0;
      in_.dst.rest = clears ? Rest::zero : Rest::preserve;
    }
  }
  if (unused != 0) lacks("this OP_SEL");
}

void Decoder::vop3p() {
  const u32 number = get(22, 16);
  if (!select(Encoding::vop3p, number, 8)) return mfma();

  const std::array<bool, 3> op_sel_hi{flag(59), flag(60), flag(14)};
  for (int i = 0; i < 3; ++i) {
    const Type type = semantics().sources[i];
    const bool op_sel = flag(11 + i);
    const bool neg = flag(61 + i);
    const bool neg_hi = flag(8 + i);
    u32 code = get(40 + 9 * i, 32 + 9 * i);
    if (in_.opcode->has(reads_agpr) && code >= code::vector) code += reg::first_agpr;

    Operand& source = in_.src[i];
    if (type.pair) {
      const Operand whole = operand(code, type);
      const auto element = [&](bool high, bool negate) {
        Word word = high && type.bits == 32 ? whole.high : whole.low;
        if (type.bits == 16 && high) word.part = Part::word1;
        word.half = type.bits == 16;
        word.neg = negate;
        return word;
      };
      source = {element(op_sel, neg), element(op_sel_hi[i], neg_hi)};
      if ((neg || neg_hi) && !type.is_float()) lacks("NEG on an integer");
    } else if (type.kind == Type::mixed) {  // NEG_HI means ABS.
      const bool half = op_sel_hi[i];
      source = modified({code, neg, neg_hi, half ? half_part(op_sel) : Part::dword},
                        {Type::floating, half ? u8{16} : u8{32}});
      source.low.widen = half;
    } else if (type.kind != Type::none) {
      source = modified({code, neg}, type);
      if (op_sel || neg_hi) lacks("OP_SEL or NEG_HI on an operand that is not packed");
    }
  }

  const Type result = semantics().result;
  const u32 file = in_.opcode->has(writes_agpr) ? reg::first_agpr : 0;
  in_.dst.index = use_registers(file + get(7, 0), result.registers());
  in_.dst.clamp = flag(15);
  if (result.bits == 16 && !result.pair) {
    in_.dst.part = half_part(in_.opcode->has(writes_high_half));
    in_.dst.rest = Rest::preserve;
  }
  finish_vector_operands();
}

/// The sources are A, B and C.
void Decoder::mfma() {
  if (!select(Encoding::mfma, get(22, 16), 8)) return;
  const std::array<bool, 3> in_agprs{flag(59), flag(60), flag(15)};
  for (int i = 0; i < 3; ++i) {
    const u32 code = get(40 + 9 * i, 32 + 9 * i);
    if (code >= code::vector) {
      const u32 file = in_agprs[i] ? reg::first_agpr : 0;
      in_.src[i].low = vector_word(file + code - code::vector, reg::longest_operand);
    } else if (i == 2 && code >= code::scalar_end) {
      in_.src[i] = constant(code, semantics().result);
    } else {
      lacks("a scalar operand");
    }
  }
  const u32 file = flag(15) ? reg::first_agpr : 0;
  in_.dst.index = use_registers(file + get(7, 0), reg::longest_operand);
}

void Decoder::set_vector_operands(u32 vdst, Sources sources) {
  const Opcode& row = *in_.opcode;
  if (row.has(accumulates)) sources[2] = {code::vector + vdst};
  if (row.has(reads_agpr) && sources[0].code >= code::vector) sources[0].code += reg::first_agpr;
  for (int i = 0; i < 3; ++i) in_.src[i] = modified(sources[i], semantics().sources[i]);

  if (in_.form == Form::dpp) {
    for (Word* word : {&in_.src[0].low, &in_.src[0].high}) {
      if (word->is_vector()) word->code += static_cast<u16>(reg::dpp_source - in_.immediate);
    }
  }
  if (row.has(writes_sgpr)) {
    in_.sdst = static_cast<u8>(field(vdst, 6, 0));
  } else if (semantics().result.kind != Type::mask) {
    const u32 file = row.has(writes_agpr) ? reg::first_agpr : 0;
    in_.dst.index = use_registers(file + vdst, semantics().result.registers());
  }
  finish_vector_operands();
}

/// Checks the result's modifiers, and marks the operands that have none.
void Decoder::finish_vector_operands() {
  Destination& dst = in_.dst;
  const Type result = semantics().result;
  if (result.kind == Type::mask) dst.clamp = false;  // On a compare it only enables an exception.
  if (result.kind != Type::floating) {
    saturates_ = std::exchange(dst.clamp, false);
    if (saturates_ && semantics().saturating == nullptr) lacks("CLAMP");
  }
  if (dst.omod != 0 && (result.kind != Type::floating || result.pair)) lacks("OMOD");
  dst.direct = dst.part == Part::dword && dst.omod == 0 && !dst.clamp;

  for (Operand& source : in_.src) {
    for (Word* word : {&source.low, &source.high}) {
      word->direct = word->is_vector() && word->part == Part::dword && !word->abs && !word->neg;
    }
  }
}

}  // namespace pa::sim
