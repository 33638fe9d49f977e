// Workgroups that share global memory come to the same on any number of threads.
#include "support/text.hpp"
#include "tests/sim/harness.hpp"

namespace pa::test {
namespace {

class Workgroups : public WithLlvm {
 protected:
  /// Twelve of them run `code`, and the earlier ones take longer to get to it. v2 is 0, and v3 one
  /// more than the workgroup's number.
  static Outcome share(const std::string& code, int outcome = 0) {
    const std::string start = R"(
        s_sub_u32 s8, 12, s2; s_lshl_b32 s8, s8, 13
        delay: s_sub_u32 s8, s8, 1; s_cbranch_scc0 delay
        s_mov_b64 exec, 1; v_mov_b32 v2, 0; v_add_u32 v3, 1, s2;)";
    Kernel kernel{.code = replaced(start + code + "; s_endpgm", ";", "\n"),
                  .in = Words(4),
                  .workgroups = 12,
                  .options = {.race_outcome = outcome,
                              .threads = 1,
                              .instruction_budget = 20'000'000,
                              .measures_coverage = true}};
    const Outcome alone = run(kernel);
    kernel.options.threads = 5;
    const Outcome together = run(kernel);
    EXPECT_EQ(together.report(), alone.report());
    EXPECT_EQ(together.in, alone.in);
    EXPECT_EQ(together.out, alone.out);
    EXPECT_EQ(together.result.has_run, alone.result.has_run);
    EXPECT_EQ(race_in(together), race_in(alone));
    return together;
  }

  static std::string race_in(const Outcome& outcome) {
    const auto& race = outcome.result.race;
    if (!race) return "none";
    return fmt::format("{} and {} at out{:+}, by {}", race->earlier_workgroup[0],
                       race->workgroup[0], static_cast<int64_t>(race->address - out_address),
                       race->instruction);
  }

  const std::string increment =
      "global_load_dword v1, v2, s[6:7]; v_add_u32 v1, 1, v1; global_store_dword v2, v1, s[6:7]";
};

TEST_F(Workgroups, ThatWriteDifferentValuesRaceAndEitherCanWin) {
  const std::string store = "global_store_dword v2, v3, s[6:7] offset:8";
  const Outcome outcome = share(store);
  EXPECT_EQ(race_in(outcome), "0 and 11 at out+8, by global_store_dword");
  EXPECT_EQ(outcome.out[2], 12U);
  EXPECT_EQ(outcome.result.race->rivals, 11);
  EXPECT_EQ(share(store, 1).out[2], 1U);
  EXPECT_EQ(share(store, 3).out[2], 3U);
}

TEST_F(Workgroups, ThatWriteTheSameValueOrOtherBytesDoNotRace) {
  EXPECT_EQ(race_in(share("v_mov_b32 v3, 9; global_store_dword v2, v3, s[6:7]")), "none");
  EXPECT_EQ(race_in(share("global_store_byte v3, v2, s[6:7]; global_store_byte v3, v3, s[6:7]")),
            "none");
}

TEST_F(Workgroups, RaceByWhatEachLeavesAtItsEnd) {
  const std::string zero = "global_store_dword v2, v2, s[6:7];";
  const std::string own = "global_store_dword v2, v3, s[6:7];";
  EXPECT_NE(race_in(share(zero + "s_cmp_lg_u32 s2, 11; s_cbranch_scc1 done;" + own + "done:")),
            "none");
  EXPECT_EQ(race_in(share(own + zero)), "none");
}

TEST_F(Workgroups, DoNotRaceForWhatTheLastToArriveOverwrites) {
  EXPECT_EQ(
      race_in(share("global_store_dword v2, v3, s[6:7]; v_mov_b32 v4, 1;"
                    "global_atomic_add v1, v2, v4, s[6:7] offset:4 sc0; v_cmp_eq_u32 vcc, 11, v1;"
                    "s_cbranch_vccz done; global_store_dword v2, v2, s[6:7]; done:")),
      "none");
}

TEST_F(Workgroups, AreNotOrderedByACoherentLoadOfAnInput) {
  EXPECT_NE(race_in(share("global_load_dword v1, v2, s[4:5] sc1;" + increment)), "none");
}

TEST_F(Workgroups, SeeWhatEarlierOnesWroteAndTheirOwnStores) {
  const Outcome outcome = share(increment + ";" + increment);
  EXPECT_EQ(outcome.out[0], 24U);
  EXPECT_NE(race_in(outcome), "none");
  EXPECT_EQ(share(replaced(increment, "s[6:7]", "s[4:5]")).in[0], 12U);
}

TEST_F(Workgroups, ThatHandOverWithAFlagOrAnAtomicDoNotRace) {
  const Outcome by_flag = share(
      "poll: global_load_dword v1, v2, s[6:7] offset:4 sc1; v_cmp_ne_u32 vcc, s2, v1; "
      "s_cbranch_vccnz poll;" +
      increment + "; global_store_dword v2, v3, s[6:7] offset:4");
  EXPECT_EQ(race_in(by_flag), "none");
  EXPECT_EQ(by_flag.out[0], 12U);
  EXPECT_EQ(race_in(share("global_atomic_add v2, v3, s[6:7] offset:4;" + increment)), "none");
}

TEST_F(Workgroups, ThatFaultOnlyOnAStaleValueDoNotStop) {
  // Each reads what the one before it wrote, and traps unless that is its own number.
  EXPECT_EQ(share("global_load_dword v1, v2, s[6:7]; v_cmp_eq_u32 vcc, s2, v1; s_cbranch_vccnz "
                  "fine; s_trap 2;"
                  "fine: global_store_dword v2, v3, s[6:7]")
                .report(),
            "finished");
}

TEST_F(Workgroups, AfterOneThatStopsStoreNothing) {
  const Outcome outcome = share(
      "global_store_byte v3, v3, s[6:7]; s_cmp_lg_u32 s2, 1; s_cbranch_scc1 fine; s_trap 2; fine:");
  EXPECT_TRUE(outcome.report().starts_with("trap"));
  EXPECT_EQ(Words(outcome.out.begin(), outcome.out.begin() + 3), (Words{0x020100, 0, 0}));
}

}  // namespace
}  // namespace pa::test
