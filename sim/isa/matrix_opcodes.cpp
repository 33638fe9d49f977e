// VOP3P-MAI: the matrix instructions.
#include "sim/core/fault.hpp"
#include "sim/isa/matrix.hpp"

namespace pa::sim {
namespace {

using enum Element;

template <int Size, int Depth, int Blocks, Element A, Element B>
void v_mfma(Wave& wave, const Instruction& in) {
  multiply_accumulate(wave, in, {Size, Depth, Blocks}, A, B);
}

constexpr int bits_in_element(Element element) {
  if (element == single || element == xf32) return 32;
  return element == half || element == brain ? 16 : 8;
}

/// As in LLVM's scheduling model, SISchedule.td.
constexpr u8 passes_of(Shape shape, Element element) {
  if (shape.size == 4) return 2;
  const bool is_slow = element == single || shape.blocks > 1 || shape.elements() == 32;
  return static_cast<u8>(shape.size / (is_slow ? 2 : 4));
}

constexpr Semantics matrix(Handler handler, Shape shape, Element element) {
  const auto factor = static_cast<u8>(shape.elements() * bits_in_element(element) / 32);
  const auto result = static_cast<u8>(shape.results());
  return {.run = {{handler, handler, handler}},
          .result = type_of<f32>,
          .widths = {result, {factor, factor, result}},
          .unit = element == single ? MatrixUnit::single : MatrixUnit::narrow,
          .passes = passes_of(shape, element)};
}

template <int Size, int Depth, int Blocks, Element A, Element B = A>
constexpr Semantics mfma = matrix(v_mfma<Size, Depth, Blocks, A, B>, {Size, Depth, Blocks}, A);

/// CBSZ gives the format of A, and BLGP that of B.
template <int Size, int Depth>
void v_mfma_f8f6f4(Wave& wave, const Instruction& in) {
  const auto format = [](u32 number) {
    if (number > 1) unsupported("6-bit and 4-bit floats");
    return number == 0 ? fp8 : bf8;
  };
  multiply_accumulate(wave, in, {Size, Depth}, format(field(in.bits, 10, 8)),
                      format(field(in.bits, 63, 61)), /*broadcasts=*/false);
}

template <int Size, int Depth>
constexpr Semantics mfma_f8f6f4 = matrix(v_mfma_f8f6f4<Size, Depth>, {Size, Depth}, fp8);

template <int Size, int Blocks>
void v_mfma_f64(Wave& wave, const Instruction& in) {
  multiply_accumulate_f64(wave, in, {Size, 4, Blocks});
}

template <int Size, int Blocks, u8 Result = 2 * Shape{Size, 4, Blocks}.results()>
constexpr Semantics mfma_f64{.run = untuned<v_mfma_f64<Size, Blocks>>,
                             .result = type_of<f64>,
                             .widths = {Result, {2, 2, Result}},
                             .unit = MatrixUnit::wide,
                             .passes = Size == 4 ? 4 : 8};

// clang-format off
constexpr Opcode rows[] = {
    {0x2d, "v_mfma_f32_16x16x128_f8f6f4",    mfma_f8f6f4<16, 128>, gfx950_only | any_format},
    {0x2e, "v_mfma_f32_32x32x64_f8f6f4",     mfma_f8f6f4<32, 64>, gfx950_only | any_format},
    {0x35, "v_mfma_f32_16x16x32_bf16",       mfma<16, 32, 1, brain>, gfx950_only},
    {0x36, "v_mfma_i32_16x16x64_i8",         mfma<16, 64, 1, int8>, gfx950_only},
    {0x37, "v_mfma_f32_32x32x16_bf16",       mfma<32, 16, 1, brain>, gfx950_only},
    {0x38, "v_mfma_i32_32x32x32_i8",         mfma<32, 32, 1, int8>, gfx950_only},
    {0x39, "v_smfmac_f32_16x16x64_bf16",     {}, gfx950_only},
    {0x3a, "v_smfmac_i32_16x16x128_i8",      {}, gfx950_only},
    {0x3e, "v_mfma_f32_16x16x8_xf32",        mfma<16, 8, 1, xf32>, gfx942_only},
    {0x3f, "v_mfma_f32_32x32x4_xf32",        mfma<32, 4, 1, xf32>, gfx942_only},
    {0x40, "v_mfma_f32_32x32x1_2b_f32",      mfma<32, 1, 2, single>},
    {0x41, "v_mfma_f32_16x16x1_4b_f32",      mfma<16, 1, 4, single>},
    {0x42, "v_mfma_f32_4x4x1_16b_f32",       mfma<4, 1, 16, single>},
    {0x43, "v_smfmac_f32_16x16x128_fp8_fp8", {}, gfx950_only},
    {0x44, "v_mfma_f32_32x32x2_f32",         mfma<32, 2, 1, single>},
    {0x45, "v_mfma_f32_16x16x4_f32",         mfma<16, 4, 1, single>},
    {0x46, "v_smfmac_f32_32x32x32_bf16",     {}, gfx950_only},
    {0x47, "v_smfmac_i32_32x32x64_i8",       {}, gfx950_only},
    {0x48, "v_mfma_f32_32x32x4_2b_f16",      mfma<32, 4, 2, half>},
    {0x49, "v_mfma_f32_16x16x4_4b_f16",      mfma<16, 4, 4, half>},
    {0x4a, "v_mfma_f32_4x4x4_16b_f16",       mfma<4, 4, 16, half>},
    {0x4c, "v_mfma_f32_32x32x8_f16",         mfma<32, 8, 1, half>},
    {0x4d, "v_mfma_f32_16x16x16_f16",        mfma<16, 16, 1, half>},
    {0x50, "v_mfma_i32_32x32x4_2b_i8",       mfma<32, 4, 2, int8>},
    {0x51, "v_mfma_i32_16x16x4_4b_i8",       mfma<16, 4, 4, int8>},
    {0x52, "v_mfma_i32_4x4x4_16b_i8",        mfma<4, 4, 16, int8>},
    {0x53, "v_smfmac_f32_32x32x64_fp8_fp8",  {}, gfx950_only},
    {0x54, "v_mfma_f32_16x16x32_f16",        mfma<16, 32, 1, half>, gfx950_only},
    {0x55, "v_mfma_f32_32x32x16_f16",        mfma<32, 16, 1, half>, gfx950_only},
    {0x56, "v_mfma_i32_32x32x16_i8",         mfma<32, 16, 1, int8>},
    {0x57, "v_mfma_i32_16x16x32_i8",         mfma<16, 32, 1, int8>},
    {0x5a, "v_smfmac_f32_16x16x64_f16",      {}, gfx950_only},
    {0x5b, "v_smfmac_f32_32x32x32_f16",      {}, gfx950_only},
    {0x5d, "v_mfma_f32_32x32x4_2b_bf16",     mfma<32, 4, 2, brain>},
    {0x5e, "v_mfma_f32_16x16x4_4b_bf16",     mfma<16, 4, 4, brain>},
    {0x5f, "v_mfma_f32_4x4x4_16b_bf16",      mfma<4, 4, 16, brain>},
    {0x60, "v_mfma_f32_32x32x8_bf16",        mfma<32, 8, 1, brain>},
    {0x61, "v_mfma_f32_16x16x16_bf16",       mfma<16, 16, 1, brain>},
    {0x62, "v_smfmac_f32_16x16x32_f16"},
    {0x64, "v_smfmac_f32_32x32x16_f16"},
    {0x66, "v_smfmac_f32_16x16x32_bf16"},
    {0x68, "v_smfmac_f32_32x32x16_bf16"},
    {0x6a, "v_smfmac_i32_16x16x64_i8"},
    {0x6c, "v_smfmac_i32_32x32x32_i8"},
    {0x6e, "v_mfma_f64_16x16x4_f64",         mfma_f64<16, 1>},
    {0x6f, "v_mfma_f64_4x4x4_4b_f64",        mfma_f64<4, 4>},
    {0x70, "v_mfma_f32_16x16x32_bf8_bf8",    mfma<16, 32, 1, bf8, bf8>},
    {0x71, "v_mfma_f32_16x16x32_bf8_fp8",    mfma<16, 32, 1, bf8, fp8>},
    {0x72, "v_mfma_f32_16x16x32_fp8_bf8",    mfma<16, 32, 1, fp8, bf8>},
    {0x73, "v_mfma_f32_16x16x32_fp8_fp8",    mfma<16, 32, 1, fp8, fp8>},
    {0x74, "v_mfma_f32_32x32x16_bf8_bf8",    mfma<32, 16, 1, bf8, bf8>},
    {0x75, "v_mfma_f32_32x32x16_bf8_fp8",    mfma<32, 16, 1, bf8, fp8>},
    {0x76, "v_mfma_f32_32x32x16_fp8_bf8",    mfma<32, 16, 1, fp8, bf8>},
    {0x77, "v_mfma_f32_32x32x16_fp8_fp8",    mfma<32, 16, 1, fp8, fp8>},
    {0x7b, "v_smfmac_f32_16x16x64_fp8_fp8"},
    {0x7f, "v_smfmac_f32_32x32x32_fp8_fp8"},
};
// clang-format on

}  // namespace

constinit const DispatchArray<0x80> mfma_opcodes(rows);

}  // namespace pa::sim
