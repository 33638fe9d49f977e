// Hazards in a few lines of assembly, and the sound code beside each.
#include "sim/hazard.hpp"

#include "support/text.hpp"
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

class Hazards : public WithLlvm {
 protected:
  /// Semicolons separate instructions, and the first is at 0x100.
  static sim::Hazards search(const std::string& code, sim::Target target = sim::Target::gfx950) {
    const std::string bytes = assemble(replaced(code, ";", "\n") + "\ns_endpgm", target);
    return sim::find_hazards(sim::Program(image_of({.target = target}, bytes_of(bytes))));
  }

  static std::string kinds(const std::string& code, sim::Target target = sim::Target::gfx950) {
    return join(texts_of(search(code, target).found, &sim::Hazard::kind), " ");
  }
};

TEST_F(Hazards, SayWhatIsUsedAndWhatLoadsIt) {
  const sim::Hazard hazard =
      search("ds_read_b128 a[4:7], v0; s_nop 0; v_accvgpr_read_b32 v1, a6").found.at(0);
  EXPECT_EQ(hazard.user.pc, 0x10cU);
  EXPECT_EQ(
      hazard.text,
      "v_accvgpr_read_b32 reads a6, which ds_read_b128 at 0x100 loads 2 instructions earlier, "
      "before a wait on lgkmcnt covers it");
  EXPECT_EQ(search("v_log_f32 v1, v0; v_add_f32 v2, v1, v1").found.at(0).text,
            "v_add_f32_e32 needs 1 wait state for v1 after v_log_f32_e32 at 0x100, and has 0");
}

TEST_F(Hazards, AWaitCoversAllButTheLastFewOfItsQueue) {
  const std::string loads =
      "global_load_dword v1, v0, s[0:1]; global_store_dword v0, v0, s[0:1];"
      "global_load_dword v2, v0, s[0:1]; ds_read_b32 v3, v0;";
  EXPECT_EQ(kinds(loads + "s_waitcnt vmcnt(2); v_mov_b32 v9, v1"), "");
  EXPECT_EQ(kinds(loads + "s_waitcnt vmcnt(3); v_mov_b32 v9, v1"), "vector-load-wait");
  EXPECT_EQ(kinds(loads + "s_waitcnt vmcnt(1); v_mov_b32 v9, v2"), "vector-load-wait");
  EXPECT_EQ(kinds(loads + "s_waitcnt vmcnt(0); v_mov_b32 v9, v3"), "lds-read-wait");
  EXPECT_EQ(kinds(loads + "s_waitcnt lgkmcnt(0); v_mov_b32 v9, v3"), "");
}

TEST_F(Hazards, ScalarLoadsReturnInAnyOrder) {
  const std::string loads =
      "ds_read_b32 v1, v0; s_load_dword s4, s[0:1], 0; s_load_dword s5, s[0:1], 4;";
  EXPECT_EQ(kinds(loads + "s_waitcnt lgkmcnt(1); s_mov_b32 s9, s4"), "scalar-load-wait");
  EXPECT_EQ(kinds(loads + "s_waitcnt lgkmcnt(1); v_mov_b32 v9, v1"), "lds-read-wait");
  EXPECT_EQ(kinds(loads + "s_waitcnt lgkmcnt(0); v_add_u32 v9, s4, v1"), "");
}

TEST_F(Hazards, AFlatLoadNeedsBothCounters) {
  const std::string load = "flat_load_dword v1, v[2:3];";
  EXPECT_EQ(kinds(load + "s_waitcnt vmcnt(0); v_mov_b32 v9, v1"), "lds-read-wait");
  EXPECT_EQ(kinds(load + "s_waitcnt vmcnt(0) lgkmcnt(0); v_mov_b32 v9, v1"), "");
}

TEST_F(Hazards, ManyLaterReadsAreNoWait) {
  const std::string reads = "ds_read_b32 v1, v0; .rept 20; ds_write_b32 v0, v0; .endr;";
  EXPECT_EQ(kinds(reads + "s_waitcnt vmcnt(0); v_mov_b32 v9, v1"), "lds-read-wait");
  EXPECT_EQ(kinds(reads + "s_waitcnt lgkmcnt(14); v_mov_b32 v9, v1"), "");
}

TEST_F(Hazards, OverwritingIsAUseUnlessTheSameQueueDoesIt) {
  EXPECT_EQ(kinds("ds_read_b32 v1, v0; v_mov_b32 v1, 0; v_mov_b32 v2, v1"), "lds-read-wait");
  EXPECT_EQ(kinds("ds_read_b32 v1, v0; global_load_dword v1, v0, s[0:1]"), "lds-read-wait");
  EXPECT_EQ(kinds("ds_read_b32 v1, v0; ds_read_b32 v1, v0"), "");
}

TEST_F(Hazards, EveryPathCounts) {
  EXPECT_EQ(
      kinds("ds_read_b32 v1, v0; s_cbranch_scc0 use; s_waitcnt lgkmcnt(0); use: v_mov_b32 v2, v1"),
      "lds-read-wait");
  EXPECT_EQ(kinds("top: v_mov_b32 v2, v1; ds_read_b32 v1, v0; s_cbranch_scc0 top"),
            "lds-read-wait");
  EXPECT_EQ(kinds("ds_read_b32 v1, v0; s_cbranch_scc0 wait; ds_write_b32 v0, v0; wait: s_waitcnt "
                  "lgkmcnt(1); v_mov_b32 v2, v1"),
            "lds-read-wait");
  EXPECT_EQ(kinds("ds_read_b32 v1, v0; s_trap 2; v_mov_b32 v2, v1"), "");
  EXPECT_EQ(kinds("ds_read_b32 v1, v0; s_branch end; v_mov_b32 v2, v1; end:"), "");
  EXPECT_EQ(kinds("top: v_mov_b32_dpp v2, v1 row_shl:1; v_mov_b32 v1, 0; s_cbranch_scc0 top"),
            "cross-lane");
}

TEST_F(Hazards, AnInstructionThatSimLacksStillTakesItsPlaceInTheQueue) {
  const sim::Hazards hazards =
      search("ds_read_b32 v1, v0; ds_read_u16_d16 v2, v0; s_waitcnt lgkmcnt(1); v_mov_b32 v3, v1");
  EXPECT_TRUE(hazards.found.empty());
  EXPECT_EQ(hazards.passed_over, 1);
}

struct Dependency {
  const char* first;
  const char* second;
  int wait_states;
  const char* kind;
  sim::Target target = sim::Target::gfx950;
};

TEST_F(Hazards, EachRuleAsksForItsWaitStatesAndNoMore) {
  constexpr const char* cmp = "v_cmp_eq_u32 vcc, v0, v1";
  constexpr const char* cmpx = "v_cmpx_eq_u32 vcc, v0, v1";
  constexpr const char* mfma = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]";
  const std::vector<Dependency> dependencies{
      {"v_readfirstlane_b32 s0, v0", "global_load_dword v1, v0, s[0:1]", 5, "scalar-result"},
      {"v_readfirstlane_b32 s0, v0", "v_fma_f32 v1, v0, v0, s0", 2, "scalar-result"},
      {"v_readfirstlane_b32 s0, v0", "v_readlane_b32 s1, v1, s0", 4, "scalar-result"},
      {cmp, "v_div_fmas_f32 v1, v0, v0, v0", 4, "scalar-result"},
      {cmp, "v_addc_co_u32 v1, vcc, v0, v0, vcc", 0, ""},
      {cmp, "v_cndmask_b32 v1, v0, v0, vcc", 0, ""},
      {cmpx, "v_mov_b32_dpp v2, v0 row_shl:1", 5, "exec-result"},
      {cmpx, "v_readfirstlane_b32 s0, v0", 4, "exec-result"},
      {cmpx, mfma, 4, "exec-result"},
      {cmpx, "v_permlane16_swap_b32 v2, v3", 4, "exec-result"},
      {"s_mov_b32 m0, 0", "buffer_load_dword v0, s[0:3], 0 offen lds", 1, "m0-result"},
      {"v_mov_b32 v1, 0", "v_mov_b32_dpp v2, v1 row_shl:1", 2, "cross-lane"},
      {"v_mov_b32 v2, 0", "v_mov_b32_dpp v2, v1 row_shl:1", 2, "cross-lane"},
      {"v_mov_b32 v2, 0", "v_mov_b32_dpp v2, v1 row_ror:1", 0, ""},
      {"v_mov_b32 v1, 0", "v_permlane32_swap_b32 v1, v2", 2, "cross-lane"},
      {"v_mov_b32 v1, 0", "v_readlane_b32 s0, v1, 0", 1, "cross-lane"},
      {"v_exp_f32 v1, v0", "v_add_f32 v2, v1, v0", 1, "transcendental"},
      {"v_exp_f32 v1, v0", "v_rcp_f32 v2, v1", 0, ""},
      {"v_mov_b32_sdwa v1, v0 dst_sel:WORD_1", "v_mov_b32 v2, v1", 1, "partial-write"},
      {"v_cvt_pk_fp8_f32 v1, v0, v0 op_sel:[0,0,1]", "v_mov_b32 v2, v1", 1, "partial-write"},
      {"v_cvt_pk_fp8_f32 v1, v0, v0", "v_mov_b32 v2, v1", 0, ""},
      {"global_store_dwordx4 v0, v[4:7], s[0:1]", "v_mov_b32 v5, 0", 2, "store-data"},
      {"global_store_dwordx2 v0, v[4:5], s[0:1]", "v_mov_b32 v5, 0", 0, ""},
      {"v_dot2_f32_f16 v1, v0, v0, v1", "v_mov_b32 v2, v1", 3, "dot-result"},
      {"v_dot2_f32_f16 v1, v0, v0, v1", "v_dot2_f32_f16 v1, v0, v0, v1", 0, ""},
      {"v_mov_b32 v1, 0", mfma, 2, "matrix-input"},
      {mfma, "v_mov_b32 v9, 0", 3, "matrix-input"},
      {mfma, "v_mov_b32 v0, v5", 8, "matrix-result"},
      {mfma, "v_mov_b32 v0, v5", 7, "matrix-result", sim::Target::gfx942},
      {mfma, "ds_read_b32 v5, v0", 8, "matrix-result"},
      {mfma, "v_mfma_f32_16x16x16_f16 v[12:15], v[4:5], v[2:3], 0", 8, "matrix-result"},
      {mfma, "v_mfma_f32_16x16x16_f16 v[12:15], v[0:1], v[2:3], v[6:9]", 6, "matrix-result"},
      {mfma, "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]", 0, ""},
  };
  for (const Dependency& each : dependencies) {
    const auto with = [&](int states) {
      const std::string pause = states > 0 ? fmt::format("s_nop {};", states - 1) : "";
      return kinds(fmt::format("{}; {} {}", each.first, pause, each.second), each.target);
    };
    SCOPED_TRACE(std::string(each.first) + "; " + each.second);
    EXPECT_EQ(with(each.wait_states), "");
    if (each.wait_states > 0) {
      EXPECT_EQ(with(each.wait_states - 1), each.kind);
    }
  }
}

}  // namespace
}  // namespace pa::test
