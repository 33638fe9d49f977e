// Loads and stores in each element type. They share no code with the host's conversions, so that
// the kernel and the reference check each other.
#pragma once

#include "kernels/portable.hpp"

/// In the order that descriptions/bundled.toml lists them.
enum class Type : int { bf16, fp16, fp32, int8, e4m3, e4m3fnuz, e5m2 };

PA_DEVICE int size_of(Type type) { return type == Type::fp32 ? 4 : (type < Type::fp32 ? 2 : 1); }

/// The value of one byte of an 8-bit type.
PA_DEVICE float decode_byte(Type type, int code) {
  if (type == Type::int8) return static_cast<signed char>(code);
  if (type == Type::e5m2) return from_fp16(static_cast<unsigned short>(code << 8));
  const bool is_nan = type == Type::e4m3 ? (code & 0x7f) == 0x7f : code == 0x80;
  if (is_nan) return from_bits(0x7fc00000U);
  // Moved into an fp16's fields, the value is right but for the difference in bias.
  const float shifted =
      from_fp16(static_cast<unsigned short>((code & 0x80) << 8 | (code & 0x7f) << 7));
  return shifted * (type == Type::e4m3 ? 256.0F : 128.0F);
}

/// `byte_values` holds decode_byte() of every code.
PA_DEVICE float load(Type type, const char* at, const float* byte_values) {
  if (type > Type::fp32) return byte_values[*reinterpret_cast<const unsigned char*>(at)];
  if (type == Type::fp32) return *reinterpret_cast<const float*>(at);
  const unsigned short bits = *reinterpret_cast<const unsigned short*>(at);
  return type == Type::bf16 ? from_bits(static_cast<unsigned>(bits) << 16) : from_fp16(bits);
}

PA_DEVICE unsigned short to_bf16(float value) {
  const unsigned bits = to_bits(value);
  const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
  return static_cast<unsigned short>(is_nan ? 0x7fc0U : (bits + 0x7fffU + (bits >> 16 & 1)) >> 16);
}

PA_DEVICE void store(Type type, char* base, long long index, float value) {
  if (type == Type::fp32) {
    reinterpret_cast<float*>(base)[index] = value;
  } else {
    reinterpret_cast<unsigned short*>(base)[index] =
        type == Type::bf16 ? to_bf16(value) : to_fp16(value);
  }
}
