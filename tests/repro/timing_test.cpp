// Schedules, races between workgroups and hazards, as pa-repro reports them.
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "repro/source/bundled.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/common/aiter.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

const std::string without_barrier = "--bs 1 --ctx 64 --kernel specimen:missing-barrier ";
const std::string without_wait = "--bs 1 --ctx 64 --kernel specimen:missing-wait ";

bool notes(const Record& record, const std::string& text) {
  return join(record.notes, "\n").find(text) != std::string::npos;
}

/// The flag for the bundled description with `lines` before its `[let]`.
std::string bundled_abi_with(const TempDir& dir, const std::string& lines) {
  write_file(dir / "own.toml",
             replaced(read_file(PA_SOURCE_DIR "/kernels/descriptions/bundled.toml"), "[let]",
                      lines + "\n[let]"));
  return "--abi " + dir / "own.toml" + " ";
}

TEST(Timing, TheSoundKernelGivesTheSameBitsUnderEverySchedule) {
  const std::string flags = "--seq-lens 3:70,1:33 --kv-splits 2 --n-repeat 1 --schedule ";
  const Record usual = simulate(flags + "auto");
  EXPECT_EQ(usual.resolved.at("schedule"), "apart");
  for (const std::string schedule : {"apart", "paced", "reverse", "late"}) {
    const Record record = simulate(flags + schedule);
    EXPECT_EQ(summary(record), "OK");
    EXPECT_EQ(record.resolved.at("schedule"), schedule);
    EXPECT_EQ(record.checked->output_crc32, usual.checked->output_crc32);
  }
}

TEST(Timing, AFaultThatPacedHidesIsCalledARace) {
  const std::string note = "it passes under --schedule paced, so this is a race";
  const Record record = simulate(without_barrier);
  EXPECT_EQ(record.label(), "WRONG@0");
  EXPECT_TRUE(notes(record, note));
  EXPECT_EQ(summary(simulate(without_barrier + "--schedule paced")), "OK");
  for (const std::string specimen : {"missed-rescale", "unwritten-rows", "q-overread"})
    EXPECT_FALSE(notes(simulate("--bs 1 --ctx 64 --kernel specimen:" + specimen), note))
        << specimen;
}

TEST(Timing, AKernelThatCountsOnPaceGetsThatVerdictAndANote) {
  const TempDir dir;
  for (const std::string lines :
       {"schedule = 'paced'", "[[variant]]\nsymbol = 'attention'\nschedule = 'paced'"}) {
    const std::string abi = bundled_abi_with(dir, lines);
    const Record record = simulate(without_barrier + abi);
    EXPECT_EQ(summary(record), "OK");
    EXPECT_EQ(record.resolved.at("schedule"), "paced");
    EXPECT_TRUE(notes(record, "under --schedule apart it is WRONG"));
    EXPECT_EQ(simulate(without_barrier + abi + "--schedule apart").label(), "WRONG@0");
    EXPECT_EQ(summary(simulate(without_barrier + abi + "--sim-checks all")), "OK");
    EXPECT_EQ(simulate(without_barrier + abi + "--sim-checks lds-races").label(), "WRONG@0");
    EXPECT_FALSE(notes(simulate("--bs 1 --ctx 64 " + abi), "--schedule"));
    EXPECT_EQ(simulate("--bs 1 --ctx 64 --kernel specimen:missed-rescale " + abi).label(),
              "WRONG@0");
  }
  EXPECT_EQ(simulate(without_barrier +
                     bundled_abi_with(dir, "[[variant]]\nsymbol = 'other'\nschedule = 'paced'"))
                .label(),
            "WRONG@0");
  EXPECT_TRUE(shell("pa-repro --device sim " + bundled_abi_with(dir, "schedule = 'late'"))
                  .err.ends_with("a kernel's schedule is apart or paced, not 'late'\n"));
}

TEST(Timing, OnlyLateShowsAMissingWaitAndItNamesTheLoad) {
  EXPECT_EQ(summary(simulate(without_wait)), "OK");
  const Record record = simulate(without_wait + "--schedule late");
  EXPECT_EQ(record.fault.value_or(Fault{}).kind, Fault::Kind::missing_wait);
  EXPECT_TRUE(notes(record, "which ds_read_b32 at pc 0x"));
}

TEST(Timing, ARaceBetweenWorkgroupsIsTheSameOnAnyThreads) {
  // The long sequence ends last, and the sample has few of these rows.
  const std::string flags =
      "--kernel specimen:workgroup-race --seq-lens 1:9,1:9,1:9,1:9,0:2000,2:16,1:9,1:9,1:9,1:9,1:9 "
      "--threads ";
  const Record alone = simulate(flags + "1");
  EXPECT_EQ(alone.label(), "WRONG@0");
  EXPECT_EQ(alone.mismatch->kind, Mismatch::Kind::race);
  EXPECT_EQ(alone.mismatch->sequence, 5);
  EXPECT_EQ(alone.fault->kind, Fault::Kind::workgroup_race);
  EXPECT_EQ(alone.fault->buffer, "O");
  EXPECT_EQ(summary(simulate(flags + "4")), summary(alone));
}

TEST(Timing, ARaceForRowsThatNothingReadsIsANote) {
  const Record record = simulate("--kernel specimen:workgroup-race --seq-lens 0:40,1:0,1:16");
  EXPECT_EQ(summary(record), "OK");
  EXPECT_TRUE(notes(record, "call 0 passes with each of the 2 outcomes"));
}

TEST(Timing, OfTheBundledKernelsOnlyTheMissingWaitHasHazards) {
  for (const std::string& name : bundled_names()) {
    const Json report = Json::parse(shell("pa-repro --inspect --json --kernel " + name).out);
    for (const Json& binary : report["binaries"]) {
      if (binary["format"] != "AMD code object") continue;
      EXPECT_EQ(binary.at("hazards").empty(), name != "specimen:missing-wait") << name;
    }
  }
  EXPECT_NE(shell("pa-repro --inspect " + without_wait).out.find("lds-read-wait, as at 0x"),
            std::string::npos);
}

TEST(Timing, ASymbolLeavesOutTheHazardsOfOtherKernels) {
  const auto count = [](const std::string& flags) {
    return Json::parse(shell("pa-repro --inspect --json --arch gfx950 " + without_wait + flags)
                           .out)["binaries"][0]["hazards"]
        .size();
  };
  EXPECT_EQ(count("--symbol pa_merge"), 0U);
  EXPECT_EQ(count("--symbol pa_attention"), count(""));
}

class TimingInAiter : public WithAiter {};

TEST_F(TimingInAiter, AnEightWaveKernelPassesUnderPaced) {
  const std::string flags = "--aiter " + aiter() +
                            " --rev bf20d8ff23 --arch gfx942 --path "
                            "pa_bf16_perblockFp8_blk1024_1tg_8w_qlen16_msk1_ps.co --block-size "
                            "1024 --num-blocks 4 --bs 1 --ctx 1024 --qlen 1";
  EXPECT_EQ(summary(simulate(flags)), "OK");
  EXPECT_EQ(simulate(flags + " --schedule apart").label(), "WRONG@0");
}

TEST_F(TimingInAiter, ASequenceWithNoQueryRacesForTheNextOnesRows) {
  for (const char* threads : {"1", "4"}) {
    const Record record = simulate("--aiter " + aiter() + " --rev " + aiter_head +
                                   " --seq-lens 0:2000,2:16 --threads " + threads);
    EXPECT_EQ(record.label(), "WRONG@0");
    EXPECT_EQ(record.fault.value_or(Fault{}).kind, Fault::Kind::workgroup_race);
  }
}

}  // namespace
}  // namespace pa::test
