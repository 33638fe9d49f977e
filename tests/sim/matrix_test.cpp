// Every MFMA against a plain matrix product, with operands laid out by the manual's formulas.
#include <bit>
#include <cmath>
#include <random>
#include <regex>

#include "sim/decode/opcode.hpp"
#include "support/minifloat.hpp"
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

using sim::Target;

struct Format {
  std::string name;
  Target target;

  int bits() const {
    return name == "f64" ? 64 : name.ends_with("32") ? 32 : name.ends_with("16") ? 16 : 8;
  }

  uint64_t encode(int value) const {
    const auto x = static_cast<float>(value);
    const bool ocp = target == Target::gfx950;
    if (name == "f64") return std::bit_cast<uint64_t>(double{x});
    if (name.ends_with("f32")) return std::bit_cast<uint32_t>(x);
    if (name == "f16") return Fp16::encode(x);
    if (name == "bf16") return Bf16::encode(x);
    if (name == "fp8") return ocp ? Fp8E4M3::encode(x) : Fp8E4M3Fnuz::encode(x);
    if (name == "bf8") return ocp ? Fp8E5M2::encode(x) : Fp8E5M2Fnuz::encode(x);
    return static_cast<uint32_t>(value) & (name == "i8" ? 0xff : ~0U);
  }

  /// Sets a lane's element `item` of the operand that starts at register `first`.
  void put(Words& registers, int first, int lane, int item, int value) const {
    for (int done = 0; done < bits(); done += 32) {
      const int at = item * bits() + done;
      registers[(first + at / 32) * 64 + lane] |= static_cast<uint32_t>(encode(value) >> done)
                                                  << at % 32;
    }
  }
};

/// Indices into the test's registers, which are v32 and up.
constexpr int a_at = 0;
constexpr int b_at = 8;
constexpr int c_at = 16;
constexpr int register_count = 48;

class Matrix : public WithLlvm {
 protected:
  /// Runs `code` on `registers`, in one workgroup for each, which reports that register.
  static Words after(const std::string& code, const Words& registers, Target target) {
    return lanes({.code = fmt::format(R"(v_lshlrev_b32 v2, 2, v0
                                         .set i, 32
                                         .rept {}
                                         global_load_dword v[i], v2, s[4:5]
                                         v_add_u32 v2, 256, v2
                                         .set i, i + 1
                                         .endr
                                         {}
                                         s_set_gpr_idx_on s2, gpr_idx(SRC0)
                                         v_mov_b32 v1, v32
                                         s_set_gpr_idx_off)",
                                      register_count, code),
                  .in = registers,
                  .target = target,
                  .workgroups = register_count});
  }

  /// With `shared_a`, every block takes the A of block 1.
  static void check(const std::string& mnemonic, Target target, bool shared_a = false) {
    static const std::regex pattern(R"(v_mfma_(...)_(\d+)x\d+x(\d+)_(?:(\d+)b_)?([^_]+)_?(.*))");
    std::smatch parts;
    ASSERT_TRUE(std::regex_match(mnemonic, parts, pattern)) << mnemonic;
    const int size = std::stoi(parts[2]);
    const int depth = std::stoi(parts[3]);
    const int blocks = parts[4].matched ? std::stoi(parts[4]) : 1;
    const Format result{parts[1], target};
    const Format a{parts[5] == "f8f6f4" ? "fp8" : parts[5].str(), target};
    const Format b{parts[6].length() != 0 ? parts[6].str() : a.name, target};

    const int per_lane = depth * size * blocks / 64;
    const int height = result.bits() == 64 ? 1 : 4;
    const int blocks_across = ceil_div(64, size * size / height);
    const int groups_across = 64 / blocks_across / size;
    const int groups_down = size / (height * groups_across);
    const auto element = [](int operand, int block, int index, int k) {
      return static_cast<int>(
                 std::minstd_rand(((operand * 16 + block) * 32 + index) * 128 + k + 1)() % 13) -
             6;
    };

    Words before(size_t{register_count} * 64);
    Words expected = before;
    for (int block = 0; block < blocks; ++block) {
      for (int i = 0; i < size; ++i) {
        for (int k = 0; k < depth; ++k) {
          const int lane = i + size * (block + blocks * (k / per_lane));
          for (Words* registers : {&before, &expected}) {
            a.put(*registers, a_at, lane, k % per_lane, element(0, block, i, k));
            b.put(*registers, b_at, lane, k % per_lane, element(1, block, i, k));
          }
        }
        for (int j = 0; j < size; ++j) {
          const int item = i % height + height * (i / (height * groups_across) +
                                                  groups_down * (block / blocks_across));
          const int lane = result.bits() == 64 && blocks > 1
                               ? j + 4 * block + 16 * i
                               : j + size * (i / height % groups_across +
                                             groups_across * (block % blocks_across));
          int sum = element(2, block, i, j);
          result.put(before, c_at, lane, item, sum);
          for (int k = 0; k < depth; ++k)
            sum += element(0, shared_a ? 1 : block, i, k) * element(1, block, j, k);
          result.put(expected, c_at, lane, item, sum);
        }
      }
    }

    const auto range = [](int first, int bits) {
      return fmt::format("v[{}:{}]", 32 + first, 31 + first + bits / 32);
    };
    const std::string code = fmt::format(
        "{0} {1}, {2}, {3}, {1} {4}", mnemonic,
        range(c_at, size * size * blocks / 64 * result.bits()), range(a_at, per_lane * a.bits()),
        range(b_at, per_lane * b.bits()),
        shared_a ? fmt::format("cbsz:{} abid:1", std::countr_zero(unsigned(blocks))) : "");
    EXPECT_TRUE(after(code, before, target) == expected) << code << " on " << name_of(target);
  }
};

TEST_F(Matrix, EveryShapeAndFormat) {
  int checked = 0;
  for (uint32_t number = 0; number < 0x80; ++number) {
    const sim::Opcode* row = sim::find_opcode(Target::gfx950, sim::Encoding::mfma, number);
    if (row == nullptr || row->semantics.run[sim::HostIsa::portable] == nullptr) continue;
    check(row->mnemonic, Target::gfx950);
    if (std::string_view(row->mnemonic).ends_with("fp8_bf8")) check(row->mnemonic, Target::gfx942);
    ++checked;
  }
  EXPECT_EQ(checked, 38);
  check("v_mfma_f32_16x16x8_xf32", Target::gfx942);
  check("v_mfma_f32_32x32x4_xf32", Target::gfx942);
}

TEST_F(Matrix, OneBlockOfAServesAll) {
  check("v_mfma_f32_4x4x4_16b_f16", Target::gfx942, true);
  check("v_mfma_f32_16x16x1_4b_f32", Target::gfx942, true);
}

TEST_F(Matrix, AgprsAConstantCAndAResultOverItsInputs) {
  EXPECT_EQ(lanes(R"(v_mov_b32 v2, 0x40004000
                     v_accvgpr_write_b32 a0, v2
                     v_accvgpr_write_b32 a1, v2
                     v_mfma_f32_16x16x16_f16 a[0:3], a[0:1], a[0:1], 1.0
                     v_accvgpr_read_b32 v1, a3)"),
            Words(64, std::bit_cast<uint32_t>(65.0F)));
}

/// Workgroup n multiplies code n by one.
TEST_F(Matrix, EveryFp8CodeHasItsValue) {
  for (const Target target : {Target::gfx942, Target::gfx950}) {
    const bool ocp = target == Target::gfx950;
    const Words out = lanes({.code = fmt::format(R"(v_lshlrev_b32_e64 v2, 16, s2
                                                    v_mov_b32 v4, {}
                                                    v_mfma_f32_16x16x32_fp8_fp8 v[8:11], v[2:3], v[4:5], 0
                                                    v_mul_f32 v1, 0.25, v8
                                                    v_cmp_o_f32 vcc, v1, v1
                                                    v_cndmask_b32 v1, -1, v1, vcc)",
                                                 ocp ? 0x380000 : 0x400000),
                             .target = target,
                             .workgroups = 256});
    for (uint32_t code = 0; code < 256; ++code) {
      const float value = ocp ? Fp8E4M3::decode(code) : Fp8E4M3Fnuz::decode(code);
      EXPECT_EQ(out[code * 64], std::isnan(value) ? ~0U : std::bit_cast<uint32_t>(value + 0.0F))
          << code;
    }
  }
}

}  // namespace
}  // namespace pa::test
