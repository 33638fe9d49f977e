// EXEC, and the instructions that move data between lanes.
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

constexpr int kept = 999;

class CrossLane : public WithLlvm {
 protected:
  /// v1 after `code`, which starts with v1 = `kept` and v2 = 100 + the lane.
  static Words moved(const std::string& code) {
    return lanes(Kernel{fmt::format("v_mov_b32 v1, {}\n v_add_u32 v2, 100, v0\n {}", kept, code)});
  }
  static Words dpp(const std::string& control) { return moved("v_mov_b32_dpp v1, v2 " + control); }
};

TEST_F(CrossLane, InactiveLanesKeepTheirValuesAndCompareFalse) {
  EXPECT_EQ(moved("s_mov_b64 exec, 5\n v_mov_b32 v1, v2"),
            each([](int i) { return i == 0 || i == 2 ? 100 + i : kept; }));
  EXPECT_EQ(moved("s_mov_b64 exec, 6\n v_cmp_eq_u32 vcc, v0, v0\n s_mov_b64 exec, -1\n v_mov_b32 "
                  "v1, vcc_lo"),
            Words(64, 6));
  EXPECT_EQ(moved("v_cmpx_gt_u32 vcc, 40, v0\n v_mov_b32 v1, 0"),
            each([](int i) { return i < 40 ? 0 : kept; }));
}

TEST_F(CrossLane, TheLastWaveOfAWorkgroupIsPartlyActive) {
  EXPECT_EQ(run({.code = "s_bcnt1_i32_b64 s8, exec\n v_mov_b32 v1, s8\n v_lshlrev_b32 v0, 2, v0\n"
                         "global_store_dword v0, v1, s[6:7]\n s_endpgm",
                 .threads = 70})
                .out,
            each([](int i) { return i < 64 ? 64 : 6; }, 70));
}

TEST_F(CrossLane, DppControls) {
  EXPECT_EQ(dpp("quad_perm:[3,2,1,0]"), each([](int i) { return 100 + (i ^ 3); }));
  EXPECT_EQ(dpp("row_shl:3"), each([](int i) { return i % 16 < 13 ? 103 + i : kept; }));
  EXPECT_EQ(dpp("row_shr:3 bound_ctrl:1"), each([](int i) { return i % 16 >= 3 ? 97 + i : 0; }));
  EXPECT_EQ(dpp("row_ror:4"), each([](int i) { return 100 + i / 16 * 16 + (i + 12) % 16; }));
  EXPECT_EQ(dpp("row_newbcast:5"), each([](int i) { return 105 + i / 16 * 16; }));
  EXPECT_EQ(dpp("row_mirror"), each([](int i) { return 115 + i / 16 * 16 - i % 16; }));
  EXPECT_EQ(dpp("wave_shr:1"), each([](int i) { return i > 0 ? 99 + i : kept; }));
  EXPECT_EQ(dpp("row_bcast:15 row_mask:0xa"),
            each([](int i) { return i / 16 % 2 == 1 ? 99 + i / 16 * 16 : kept; }));
  EXPECT_EQ(dpp("row_bcast:31 row_mask:0xc bank_mask:0x1"),
            each([](int i) { return i >= 32 && i % 16 < 4 ? 131 : kept; }));
}

TEST_F(CrossLane, DppReadsItsSourceBeforeWritingAndSkipsInactiveLanes) {
  EXPECT_EQ(moved("v_sub_u32_dpp v2, v2, v2 row_shr:1\n v_mov_b32 v1, v2"),
            each([](int i) { return i % 16 == 0 ? 100 + i : -1; }));
  EXPECT_EQ(moved("s_mov_b64 exec, 11\n v_mov_b32_dpp v1, v2 row_shr:1"),
            each([](int i) { return i == 1 ? 100 : kept; }));
}

TEST_F(CrossLane, PermutesAndSwizzles) {
  EXPECT_EQ(moved("v_lshlrev_b32 v3, 2, v0\n ds_bpermute_b32 v1, v3, v2 offset:4"),
            each([](int i) { return 100 + (i + 1) % 64; }));
  EXPECT_EQ(moved("v_lshlrev_b32 v3, 1, v0\n ds_permute_b32 v1, v3, v2"),
            each([](int i) { return i < 32 ? 101 + 2 * i : 0; }));
  EXPECT_EQ(moved("ds_swizzle_b32 v1, v2 offset:swizzle(BROADCAST,8,3)"),
            each([](int i) { return 103 + i / 8 * 8; }));
  EXPECT_EQ(moved("ds_swizzle_b32 v1, v2 offset:swizzle(QUAD_PERM,1,0,3,2)"),
            each([](int i) { return 100 + (i ^ 1); }));
  EXPECT_EQ(moved("v_permlane32_swap_b32 v1, v2"),
            each([](int i) { return i < 32 ? kept : 68 + i; }));
  EXPECT_EQ(moved("v_permlane16_swap_b32 v2, v1"),
            each([](int i) { return i / 16 % 2 == 0 ? 116 + i : kept; }));
}

TEST_F(CrossLane, TransposingReadsGiveEachLaneAColumn) {
  // Element i of the LDS holds i, and each lane names the next 8 bytes.
  EXPECT_EQ(lanes({.code = R"(v_lshlrev_b32 v2, 1, v0
                              ds_write_b16 v2, v0
                              v_lshlrev_b32 v2, 3, v0
                              ds_read_b64_tr_b16 v[4:5], v2
                              v_mov_b32 v1, v5)",
                   .lds = 512}),
            each([](int i) { return i < 16 ? (48 + i) << 16 | (32 + i) : 0; }));
  EXPECT_EQ(lanes({.code = R"(ds_write_b8 v0, v0
                              v_lshlrev_b32 v2, 3, v0
                              ds_read_b64_tr_b8 v[4:5], v2
                              v_mov_b32 v1, v4)",
                   .lds = 512}),
            each([](int i) { return i < 16 ? 0x30201000 + i * 0x01010101 : 0; }));
}

}  // namespace
}  // namespace pa::test
