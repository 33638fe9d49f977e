// From an operand's number and type to the registers or constants that it stands for.
#include <algorithm>

#include "sim/decode/decoder.hpp"

namespace pa::sim {
namespace {

struct FloatConstant {
  u16 half;
  u32 single;
  u64 wide;
};

constexpr u32 first_float_constant = 240;
constexpr FloatConstant float_constants[] = {
    {0x3800, 0x3f000000, 0x3fe0000000000000},  // 0.5
    {0xb800, 0xbf000000, 0xbfe0000000000000},  // -0.5
    {0x3c00, 0x3f800000, 0x3ff0000000000000},  // 1
    {0xbc00, 0xbf800000, 0xbff0000000000000},  // -1
    {0x4000, 0x40000000, 0x4000000000000000},  // 2
    {0xc000, 0xc0000000, 0xc000000000000000},  // -2
    {0x4400, 0x40800000, 0x4010000000000000},  // 4
    {0xc400, 0xc0800000, 0xc010000000000000},  // -4
    {0x3118, 0x3e22f983, 0x3fc45f306dc9c882},  // 1 / (2 pi)
};

constexpr u32 zero = 128;  ///< 1 to 64 follow, then -1 to -16.
constexpr u32 sixty_four = 192;
constexpr u32 minus_sixteen = 208;

constexpr u32 first_aperture = 235;
constexpr u64 apertures[] = {shared_aperture, shared_aperture + UINT32_MAX, private_aperture,
                             private_aperture + UINT32_MAX};

constexpr Word register_word(u32 code) { return {.code = static_cast<u16>(code)}; }

}  // namespace

u16 Decoder::use_registers(u32 index, int count) {
  int& end = index < reg::first_agpr ? use_.vgpr_end : use_.agpr_end;
  end = std::max(end, static_cast<int>(index) + count);
  return static_cast<u16>(index);
}

Word Decoder::vector_word(u32 index, int count) {
  return register_word(code::vector + use_registers(index, count));
}

Operand Decoder::operand(u32 code, Type type) {
  if (type.kind == Type::none) return {};
  const bool two = type.registers() == 2;
  if (code >= code::vector) {
    if (type.kind == Type::mask) {
      lacks("a lane mask in a vector register");
      return {};
    }
    use_registers(code - code::vector, type.registers());
  } else if (code >= code::vccz && code <= code::scc) {
    return {register_word(code)};
  } else if (code >= code::scalar_end) {
    return constant(code, type);
  }
  return {register_word(code), two ? register_word(code + 1) : Word{}};
}

Operand Decoder::constant(u32 code, Type type) {
  const bool wide = type.bits == 64;
  u64 value = 0;
  if (code <= sixty_four) {
    value = code - zero;
  } else if (code <= minus_sixteen) {
    value = u64{sixty_four} - code;
  } else if (code - first_aperture < std::size(apertures)) {
    value = apertures[code - first_aperture];
  } else if (code - first_float_constant < std::size(float_constants)) {
    // 16-bit integer operands get the f32 bits (LLVM, getInlineEncodingV216).
    const FloatConstant& number = float_constants[code - first_float_constant];
    const bool half = type.bits == 16 && type.kind == Type::floating;
    value = wide ? number.wide : half ? number.half : number.single;
    if (type.kind == Type::brain_float) lacks("an inline floating-point constant");
  } else if (code == code::constant && has_literal_) {
    value = get(63, 32);
    if (wide && type.kind == Type::floating) value <<= 32;
    if (wide && type.kind == Type::signed_integer) value = i64{static_cast<i32>(value)};
  } else {
    lacks("a reserved operand");
  }
  return {{.constant = field(value, 31, 0)}, {.constant = wide ? field(value, 63, 32) : 0}};
}

/// A source of an encoding other than VOP3P, with its modifiers on the words that they change.
Operand Decoder::modified(const Source& source, Type type) {
  if (type.kind == Type::none) return {};
  Operand result = operand(source.code, type);
  const bool has_sign_modifier = source.neg || source.abs;
  if (has_sign_modifier && (!type.is_float() || type.pair)) lacks("NEG or ABS on this operand");
  if (source.part != Part::dword && (type.pair || type.bits == 64))
    lacks("a select on this operand");

  result.low.part = source.part;
  result.low.sign_extend = source.sign_extend;
  Word& top = type.bits == 64 ? result.high : result.low;
  top.neg = source.neg;
  top.abs = source.abs;
  top.half = type.bits == 16;
  if (type.pair && type.bits == 16) {
    result.high = result.low;
    result.high.part = Part::word1;
  }
  return result;
}

}  // namespace pa::sim
