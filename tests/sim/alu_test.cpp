// Scalar and vector arithmetic, on what compilers seldom emit. The expected values follow from the
// pseudocode in AMD's instruction set references.
#include <bit>
#include <cmath>

#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

using sim::Target;

/// `code` finds a, b and c in s10 to s12 and in v10 to v12, and leaves its result in v1.
struct Row {
  const char* code;
  uint32_t expected;
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t c = 0;
};

constexpr uint32_t f(float value) { return std::bit_cast<uint32_t>(value); }
constexpr uint32_t nan = 0x7fc00000;
constexpr uint32_t infinity = 0x7f800000;

class Alu : public WithLlvm {
 protected:
  /// Runs the rows in one kernel, each with v1 = 0xaaaabbbb. `after` follows each row's code.
  static void check(const std::vector<Row>& rows, const char* after = "", Kernel kernel = {}) {
    ASSERT_LE(rows.size(), 64U);
    for (size_t i = 0; i < rows.size(); ++i) {
      int n = 10;
      for (const uint32_t value : {rows[i].a, rows[i].b, rows[i].c}) {
        kernel.code += fmt::format("s_mov_b32 s{0}, {1}\n v_mov_b32 v{0}, s{0}\n", n++, value);
      }
      kernel.code += fmt::format(R"(v_mov_b32 v1, 0xaaaabbbb
                                    {}
                                    {}
                                    v_readfirstlane_b32 s9, v1
                                    v_writelane_b32 v20, s9, {}
                                    )",
                                 rows[i].code, after, i);
    }
    kernel.code += "v_mov_b32 v1, v20";
    const Words results = lanes(kernel);
    for (size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(fmt::format("{:08x}", results[i]), fmt::format("{:08x}", rows[i].expected))
          << rows[i].code;
    }
  }
};

TEST_F(Alu, ScalarResults) {
  check({{"s_bfe_u32 s8, s10, s11", 0x56, 0x12345678, 0x80008},
         {"s_bfe_i32 s8, s10, s11", 0xfffffff8, 0x12345678, 0x40000},
         {"s_bfe_u32 s8, s10, s11", 0, 0xffffffff, 4},
         {"s_bfm_b32 s8, 3, 4", 0x70},
         {"s_absdiff_i32 s8, s10, s11", 0x7fffffff, 0x80000000, 1},
         {"s_lshl3_add_u32 s8, s10, s11", 41, 5, 1},
         {"s_pack_lh_b32_b16 s8, s10, s11", 0x33332222, 0x11112222, 0x33334444},
         {"s_brev_b32 s8, 6", 0x60000000},
         {"s_wqm_b32 s8, s10", 0xf0f, 0x201},
         {"s_quadmask_b32 s8, s10", 5, 0x201},
         {"s_flbit_i32 s8, s10", 16, 0xffff3333},
         {"s_ff1_i32_b64 s8, s[10:11]", 33, 0, 2},
         {"s_ff0_i32_b32 s8, -1", 0xffffffff},
         {"s_bitreplicate_b64_b32 s[8:9], 5", 0x33},
         {"s_mov_b32 s8, 1\n s_bitset1_b32 s8, 36", 0x11},
         {"s_movk_i32 s8, 0xfffe\n s_mulk_i32 s8, 3", 0xfffffffa},
         {"s_mov_b32 m0, 2\n s_movrels_b32 s8, s10", 7, 0, 0, 7},
         {"s_mov_b64 s[14:15], 0x80000000\n s_mov_b32 s8, s15", 0},
         {"s_mov_b64 s[14:15], -2\n s_mov_b32 s8, s15", 0xffffffff},
         {"s_getreg_b32 s8, hwreg(HW_REG_MODE, 4, 4)", 0xf}},
        "v_mov_b32 v1, s8");
}

TEST_F(Alu, ScalarConditionCode) {
  check({{"s_add_u32 s8, -1, 1", 1},
         {"s_add_i32 s8, -1, 1", 0},
         {"s_add_i32 s8, s10, 1", 1, 0x7fffffff},
         {"s_sub_i32 s8, s10, 1", 1, 0x80000000},
         {"s_sub_u32 s8, 0, 1\n s_subb_u32 s8, 5, 5", 1},
         {"s_min_i32 s8, -1, 1", 1},
         {"s_max_u32 s8, 1, 1", 0},
         {"s_lshl_b32 s8, s10, 1", 0, 0x80000000},
         {"s_cmpk_eq_u32 s10, 0xffff", 1, 0xffff},
         {"s_cmpk_eq_i32 s10, 0xffff", 1, 0xffffffff},
         {"s_bitcmp1_b64 s[10:11], 32", 1, 0, 1},
         {"s_cmp_eq_u32 0, 0\n s_mul_i32 s8, 0, 0", 1}},
        "v_mov_b32 v1, src_scc");
}

TEST_F(Alu, Integers) {
  check({{"v_perm_b32 v1, v10, v11, v12", 0x00ff1188, 0x11223344, 0x55667788, 0x0c0d0700},
         {"v_perm_b32 v1, v10, v11, v12", 0xff0000ff, 0x80000000, 0x00008000, 0x0b0a0908},
         {"v_alignbit_b32 v1, v10, v11, 0", 2, 1, 2},
         {"v_alignbyte_b32 v1, v10, v11, 5", 0x44556677, 0x11223344, 0x55667788},
         {"v_mul_i32_i24 v1, v10, v11", 0xfffffffd, 0x12ffffff, 3},
         {"v_bfe_i32 v1, v10, 28, 8", 0xfffffff8, 0x80000000},
         {"v_sad_u8 v1, v10, v11, 1", 9, 0x01020304, 0x04030201},
         {"v_lerp_u8 v1, v10, v11, 1", 0x0102, 0x0101, 0x0202},
         {"v_add_u32_e64 v1, v10, 5 clamp", 0xffffffff, 0xfffffffe},
         {"v_sub_i32 v1, v10, 5 clamp", 0x80000000, 0x80000001},
         {"v_dot4_i32_i8 v1, v10, v11, 10", 14, 0x000002ff, 0x00000302},
         {"v_dot8_u32_u4 v1, v10, v10, 0", 226, 0xf0000001},
         {"v_bitop3_b32 v1, v10, v11, v12 bitop3:0x6a", 0x6a, 0xf0, 0xcc, 0xaa},
         {"v_ashr_pk_i8_i32 v1, v10, v11, 1", 0xaaaa7ffe, 0xfffffffc, 1000},
         {"v_cvt_pk_i16_i32 v1, v10, v11", 0x7fff8000, 0x80000000, 70000},
         {"v_swap_b32 v1, v10\n v_xor_b32 v1, v1, v10", 0xaaaabbba, 1},
         {"v_accvgpr_write_b32 a3, v10\n v_accvgpr_mov_b32 a255, a3\n v_accvgpr_read_b32 v1, a255",
          9, 9},
         {"s_set_gpr_idx_on s10, gpr_idx(SRC0)\n v_mov_b32 v1, v10\n s_set_gpr_idx_off", 8, 2, 0,
          8}});
}

TEST_F(Alu, Floats) {
  check({{"v_max_f32 v1, v10, v11", f(-3), nan, f(-3)},
         {"v_max3_f32 v1, |v10|, v11, v12", f(4), f(-4), nan, f(2)},
         {"v_max_f32 v1, v10, v11", 0, f(-0.0F), 0},
         {"v_min_f32 v1, v10, v11", f(-0.0F), 0, f(-0.0F)},
         {"v_med3_f32 v1, v10, v11, v12", f(1), nan, f(1), f(2)},
         {"v_maximum3_f32 v1, v10, v11, v12", nan, f(1), nan, f(2)},
         {"v_cvt_i32_f32 v1, v10", 0xfffffffe, f(-2.9F)},
         {"v_cvt_i32_f32 v1, v10", 0x7fffffff, f(3e9F)},
         {"v_cvt_i32_f32 v1, v10", 0, nan},
         {"v_cvt_u32_f32 v1, v10", 0, f(-5)},
         {"v_exp_f32 v1, v10", f(0.125F), f(-3)},
         {"v_exp_f32 v1, -v10", 0, infinity},
         {"v_exp_f32 v1, v10", 0, f(-127)},
         {"v_exp_f32 v1, v10", infinity, f(128)},
         {"v_log_f32 v1, 4.0", f(2)},
         {"v_rsq_f32 v1, 4.0", f(0.5F)},
         {"v_rcp_f32 v1, v10", infinity, 1},
         {"v_sin_f32 v1, v10", f(-1), f(0.75F)},
         {"v_cos_f32 v1, 0.5", f(-1)},
         {"v_fract_f32 v1, v10", 0x3f7fffff, f(-1e-20F)},
         {"v_frexp_exp_i32_f32 v1, 4.0", 3},
         {"v_fmamk_f32 v1, v10, 10.0, v11", f(23), f(2), f(3)},
         {"v_fmaak_f32 v1, v10, v11, 10.0", f(16), f(2), f(3)},
         {"v_add_f32_e64 v1, v10, 0.5 clamp", f(1), f(2)},
         {"v_add_f32_e64 v1, v10, 0.5 clamp", 0, nan},
         {"v_mul_f32 v1, 0.5, v10", 0x00400000, 0x00800000},
         {"v_cmp_class_f32_e64 s[14:15], v10, 16\n v_mov_b32 v1, s15", 0xffffffff, 0x80000001},
         {"v_cmp_nlt_f32 vcc, v10, v11\n v_cndmask_b32_e64 v1, 0, -v11, vcc", f(-2), nan, f(2)}});
}

TEST_F(Alu, FlushingDenormalsTouchesOnlyF32) {
  check({{"v_mul_f32 v1, 0.5, v10", 0, 0x00800000},
         {"v_mul_f32 v1, 4.0, v10", 0, 0x00400000},
         {"v_mul_f32_e64 v1, 4.0, v10 div:2", f(6), f(3)},
         {"v_add_f16 v1, v10, v10", 2, 1},
         {"v_add_f64 v[2:3], v[10:11], v[10:11]\n v_mov_b32 v1, v2", 2, 1},
         {"s_mov_b64 vcc, -1\n v_cndmask_b32 v1, 0, v10, vcc", 1, 1},
         {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3\n v_add_f32 v1, v10, v10", 2, 1}},
        "", {.flushes_denormals = true});
}

TEST_F(Alu, PartsOfRegisters) {
  check({{"v_add_u16 v1, v10, v11", 1, 0x1ffff, 2},
         {"v_mad_u16 v1, v10, v11, 1", 0xaaaa0007, 2, 3},
         {"v_mad_legacy_u16 v1, v10, v11, 1", 7, 2, 3},
         {"v_fma_f16 v1, v10, 2.0, 1.0 op_sel:[1,0,0,1]", 0x4500bbbb, 0x40000000},
         {"v_add_u32_sdwa v1, sext(v10), v11 src0_sel:BYTE_1 src1_sel:WORD_1", 4, 0xff00, 0x50000},
         {"v_mov_b32_sdwa v1, v10 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", 0xaa34bbbb, 0x1234},
         {"v_mov_b32_sdwa v1, s10 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", 0xffff8000, 0x80},
         {"v_cvt_f32_f16_sdwa v1, -v10 src0_sel:WORD_1", f(-2), 0x40000000},
         {"v_pk_add_f16 v1, v10, v11 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]", 0xc2004400,
          0x40003c00, 0x44004000},
         {"v_pk_mul_f16 v1, v10, 2.0 op_sel_hi:[1,0]", 0x44004000, 0x40003c00},
         {"v_pk_sub_u16 v1, v10, v11 clamp", 0x00010000, 0x00030001, 0x00020002},
         {"v_pk_mul_f32 v[2:3], s[10:11], v[10:11] op_sel_hi:[0,1]\n v_mov_b32 v1, v3", f(6), f(2),
          f(3)},
         {"v_pk_mov_b32 v[10:11], v[10:11], v[10:11] op_sel:[1,0]\n v_lshl_or_b32 v1, v10, 4, v11",
          0x21, 1, 2},
         {"v_fma_mix_f32 v1, v10, v11, -|v12| op_sel:[1,0,0] op_sel_hi:[1,0,0]", f(5), 0x40000000,
          f(3), f(-1)},
         {"v_fma_mixhi_f16 v1, v10, v10, 0", 0x4400bbbb, f(2)},
         {"v_dot2_f32_f16 v1, v10, v10, 1.0", f(6), 0x40003c00},
         {"v_dot2c_f32_bf16 v12, v10, v10\n v_mov_b32 v1, v12", f(6), 0x40003f80, 0, f(1)},
         {"v_cvt_pkrtz_f16_f32 v1, v10, v11", 0x7bff3c00, f(1.0009F), f(1e9F)},
         {"v_cvt_pk_bf16_f32 v1, v10, v11", 0x3f823f80, 0x3f808000, 0x3f818000}});
}

TEST_F(Alu, EightBitFloatsDifferBetweenTheChips) {
  check({{"v_cvt_pk_fp8_f32 v1, v10, v11", 0xaaaa7e38, f(1), f(460)},
         {"v_cvt_pk_fp8_f32 v1, v10, v11 op_sel:[0,0,1]", 0x7f80bbbb, f(-0.0F), f(500)},
         {"v_cvt_f32_fp8_sdwa v1, v10 src0_sel:BYTE_2", f(2), 0x400000},
         {"v_cvt_f32_bf8 v1, v10", infinity, 0x7c},
         {"v_cvt_scalef32_pk_fp8_f32 v1, v10, v11, 2.0", 0xaaaa3830, f(1), f(2)},
         {"v_cvt_scalef32_f32_fp8 v1, v10, 4.0 op_sel:[1,0,0]", f(8), 0x4000},
         {"v_cvt_scalef32_f32_fp8 v1, v10, 4.0 op_sel:[0,1,0]", f(8), 0x400000},
         {"v_cvt_scalef32_pk_bf16_fp8 v1, v10, 1.0 op_sel:[1,0,0]", 0x40003f80, 0x40380000}});
  check({{"v_cvt_pk_fp8_f32 v1, v10, v11", 0xaaaa7f40, f(1), f(245)},
         {"v_cvt_pk_fp8_f32 v1, v10, v11 op_sel:[0,0,1]", 0x8000bbbb, f(-0.0F), f(500)},
         {"v_cvt_pk_f32_fp8_sdwa v[2:3], v10 src0_sel:WORD_1\n v_mov_b32 v1, v3", f(1), 0x40000000},
         {"v_cvt_f32_bf8 v1, v10", f(32768), 0x7c}},
        "", {.target = Target::gfx942});
}

TEST_F(Alu, Fp16OvflSaturatesNarrowFloats) {
  check(
      {{"v_cvt_f16_f32 v1, v10", 0x7c00, f(1e9F)},
       {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1\n v_cvt_f16_f32 v1, v10", 0x7bff, f(1e9F)},
       {"v_cvt_f16_f32 v1, v10", 0x7c00, infinity},
       {"v_mul_f16 v1, v10, v11", 0xfbff, 0x7000, 0xf000},
       {"v_cvt_pk_fp8_f32 v1, v10, -v11", 0xaaaafe7e, f(500), infinity},
       {"v_cvt_pk_fp8_f32 v1, v10, v11", 0xaaaa387f, nan, f(1)}});
}

TEST_F(Alu, Exp2IsWithinOneUlp) {
  constexpr uint32_t count = 1 << 16;
  const auto argument = [](uint32_t i) { return static_cast<float>(i * 253.9 / count - 126); };
  const Words results = lanes({.code = R"(v_lshl_add_u32 v2, s2, 10, v0
                                          v_lshlrev_b32 v2, 2, v2
                                          global_load_dword v2, v2, s[4:5]
                                          v_exp_f32 v1, v2)",
                               .in = each([&](uint32_t i) { return f(argument(i)); }, count),
                               .threads = 1024,
                               .workgroups = count / 1024});
  for (uint32_t i = 0; i < count; ++i) {
    ASSERT_NEAR(results[i], f(static_cast<float>(std::exp2(double{argument(i)}))), 1)
        << argument(i);
  }
}

}  // namespace
}  // namespace pa::test
