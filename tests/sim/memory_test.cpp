// Bounds to the byte, buffer range checks, the LDS, scratch and atomics.
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

class Memory : public WithLlvm {
 protected:
  /// `in` holds 1000, 1001 and so on, 64 words. v2 is 4 x the lane, and s[8:11] a descriptor of
  /// `in` with this many records.
  static Kernel with_input(const std::string& code, uint32_t records = 256, uint32_t stride = 0) {
    return {.code = fmt::format(R"(v_lshlrev_b32 v2, 2, v0
                                   s_mov_b32 s8, s4
                                   s_or_b32 s9, s5, {}
                                   s_mov_b32 s10, {}
                                   s_mov_b32 s11, 0x20000
                                   .p2align 6
                                   {})",
                                stride << 16, records, code),
            .in = each([](int i) { return 1000 + i; }),
            .lds = 2048,
            .scratch = 16};
  }
};

TEST_F(Memory, AFaultNamesTheFirstByteOutsideAndItsLane) {
  EXPECT_EQ(report(with_input("global_load_ubyte v1, v2, s[4:5] offset:3")), "finished");
  EXPECT_EQ(
      report(with_input("global_load_dword v1, v2, s[4:5] offset:1")),
      "memory_fault at 0x140 global_load_dword, workgroup 0, wave 0, lane 63: read of in+256");
  EXPECT_EQ(
      report(with_input("global_load_dwordx4 v[4:7], v2, s[4:5]")),
      "memory_fault at 0x140 global_load_dwordx4, workgroup 0, wave 0, lane 61: read of in+256");
  EXPECT_EQ(report(with_input("global_store_short v2, v1, s[4:5] offset:-1")),
            "memory_fault at 0x140 global_store_short, workgroup 0, wave 0, lane 0: write of in-1");
  EXPECT_EQ(report(with_input("s_load_dwordx2 s[12:13], s[4:5], 252")),
            "memory_fault at 0x140 s_load_dwordx2, workgroup 0, wave 0: read of in+256");
}

TEST_F(Memory, AnInactiveLaneTouchesNothing) {
  EXPECT_EQ(
      lanes(with_input("v_cmpx_ne_u32 vcc, 63, v0\n global_load_dword v1, v2, s[4:5] offset:4")),
      each([](int i) { return i < 63 ? 1001 + i : 0; }));
}

TEST_F(Memory, TheLanesOfOneLoadMayReachDifferentRegions) {
  EXPECT_EQ(lanes(with_input(R"(v_and_b32 v3, 1, v0
                                v_lshlrev_b32 v3, 8, v3
                                v_add_u32 v3, s5, v3
                                v_mov_b32 v1, 5
                                flat_load_dword v1, v[2:3])")),
            each([](int i) { return i % 2 == 0 ? 1000 + i : 0; }));
}

TEST_F(Memory, ABufferClipsEachDwordBeforeAnyFault) {
  EXPECT_EQ(
      lanes(with_input(
          "v_mov_b32 v5, 7\n buffer_load_dwordx2 v[4:5], v2, s[8:11], 0 offen\n v_mov_b32 v1, v5")),
      each([](int i) { return i < 63 ? 1001 + i : 0; }));
  EXPECT_EQ(lanes(with_input("buffer_load_dword v1, v2, s[8:11], 8 offen offset:4", 23, 4)),
            each([](int i) { return i < 2 ? 1003 + i : 0; }));
  EXPECT_EQ(run(with_input("buffer_store_dword v0, v2, s[8:11], 0 offen", 12)).in,
            each([](int i) { return i < 3 ? i : 1000 + i; }));
  EXPECT_EQ(
      report(with_input("buffer_load_dword v1, v2, s[8:11], 4 offen", 260)),
      "memory_fault at 0x140 buffer_load_dword, workgroup 0, wave 0, lane 63: read of in+256");
}

TEST_F(Memory, AStridedBufferChecksTheIndex) {
  EXPECT_EQ(lanes(with_input("buffer_load_dword v1, v0, s[8:11], 0 idxen offset:4", 5, 8)),
            each([](int i) { return i < 5 ? 1001 + 2 * i : 0; }));
}

TEST_F(Memory, AnIndexedAccessMayRunPastItsStride) {
  EXPECT_EQ(lanes(with_input("buffer_load_dword v1, v0, s[8:11], 0 idxen offset:12", 5, 4)),
            each([](int i) { return i < 5 ? 1003 + i : 0; }));
  EXPECT_EQ(lanes(with_input(R"(buffer_load_dwordx4 v[4:7], v0, s[8:11], 0 idxen
                                v_mov_b32 v1, v7)",
                             5, 4)),
            each([](int i) { return i < 5 ? 1003 + i : 0; }));
}

TEST_F(Memory, LoadsGoStraightToTheLds) {
  EXPECT_EQ(lanes(with_input(R"(s_mov_b32 m0, 512
                                ds_write_b32 v2, v2 offset:512
                                buffer_load_dword v2, s[8:11], 0 offen lds
                                ds_read_b32 v1, v2 offset:512)",
                             128)),
            each([](int i) { return i < 32 ? 1000 + i : 0; }));
  EXPECT_EQ(lanes(with_input(R"(s_mov_b32 m0, 0
                                v_and_b32 v3, 48, v2
                                global_load_lds_dwordx4 v3, s[4:5] offset:16
                                ds_read_b32 v1, v2 offset:16)")),
            each([](int i) { return 1004 + i / 16 * 4 + i % 4; }));
}

TEST_F(Memory, BeyondTheLdsReadsAreZeroAndWritesAreLost) {
  Kernel kernel = with_input("ds_write_b32 v2, v0 offset:384\n ds_read_b32 v1, v2 offset:384");
  kernel.target = sim::Target::gfx942;
  kernel.lds = 512;
  EXPECT_EQ(lanes(kernel), each([](int i) { return i < 32 ? i : 0; }));
}

TEST_F(Memory, LdsPairsAndAtomics) {
  EXPECT_EQ(lanes(with_input(R"(ds_write2st64_b32 v2, v0, v2 offset0:1 offset1:2
                                ds_read2_b32 v[2:3], v2 offset0:64 offset1:128
                                v_add_u32 v1, v2, v3)")),
            each([](int i) { return 5 * i; }));
  EXPECT_EQ(lanes(with_input("v_mov_b32 v3, 9\n ds_inc_rtn_u32 v1, v4, v3")),
            each([](int i) { return i % 10; }));
}

TEST_F(Memory, EachLaneHasItsOwnScratch) {
  EXPECT_EQ(lanes(with_input("scratch_store_dword off, v2, off offset:12\n s_mov_b32 s12, 8\n"
                             "scratch_load_dword v1, off, s12 offset:4")),
            each([](int i) { return 4 * i; }));
  EXPECT_EQ(
      report(with_input("scratch_load_dword v1, v2, off")),
      "unsupported at 0x140 scratch_load_dword, workgroup 0, wave 0, lane 4: the simulator does "
      "not model scratch memory at offset 16, outside the lane's 16 bytes");
}

TEST_F(Memory, AtomicsTakeEffectInTheOrderOfWorkgroupsOnAnyNumberOfThreads) {
  // Earlier workgroups take longer to get there.
  Kernel kernel{.code = R"(s_sub_u32 s8, 40, s2
                           s_lshl_b32 s8, s8, 7
                           wait: s_sub_u32 s8, s8, 1
                           s_cbranch_scc0 wait
                           v_mov_b32 v2, 1
                           global_atomic_add v1, v3, v2, s[4:5] sc0)",
                .in = {0},
                .workgroups = 40};
  for (const int threads : {1, 7}) {
    kernel.options.threads = threads;
    EXPECT_EQ(lanes(kernel), each([](int i) { return i; }, 40 * 64));
  }
}

}  // namespace
}  // namespace pa::test
