// Stress on sim, where the calls run in turn. pipeline_test.cpp has calls that overlap.
#include <filesystem>
#include <set>

#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

const std::string small_mix = "--mix --bs 3 --ctx 40 --qlen 4 --num-q-heads 2 --head-size 16 ";

TEST(Mix, DrawsEveryShapeUpToTheCasesOwn) {
  const Case c = case_of(small_mix);
  EXPECT_EQ(c.shape(0), (Shape{3, 40, 4}));
  std::set<std::array<int64_t, 3>> drawn;
  for (int64_t call = 0; call < 20'000; ++call) {
    const auto [bs, ctx, qlen] = c.shape(call);
    ASSERT_TRUE(bs >= 1 && bs <= 3 && qlen >= 1 && qlen <= 4 && ctx >= qlen && ctx <= 40);
    drawn.insert({bs, ctx, qlen});
  }
  EXPECT_EQ(drawn.size(), 3U * (40 + 39 + 38 + 37));
}

// A command in a bug report must keep its calls.
TEST(Mix, TheSeedFixesTheShapes) {
  EXPECT_EQ(case_of("--mix --qlen 4").shape(6), (Shape{10, 646, 3}));
  EXPECT_NE(case_of("--mix --qlen 4 --seed 1").shape(6), (Shape{10, 646, 3}));
}

TEST(Mix, TheSoundKernelPassesUnderEachPlacementAndPoison) {
  for (const char* flags : {"", "--placement guard-start", "--placement torch", "--poison all",
                            "--pad-bs 4 --kv-splits 2 --lse"}) {
    const Record record = simulate(small_mix + "--n-repeat 30 " + flags);
    EXPECT_EQ(summary(record), "OK") << flags;
    EXPECT_EQ(record.stress.value_or(StressReport()).calls, 30);
  }
}

TEST(Mix, OutlastsSimsAddresses) {
  EXPECT_EQ(summary(simulate("--mix --bs 4 --ctx 9 --num-q-heads 1 --head-size 1 --kv-layout plain "
                             "--n-repeat 700")),
            "OK");
}

TEST(Mix, AFailureEndsWithACommandThatGivesTheSameOne) {
  for (const char* specimen : {"q-overread", "table-overread --ctx 39"}) {
    const std::string flags = small_mix + "--streams 8 --n-repeat 99 --kernel specimen:" + specimen;
    const Record record = simulate(flags);
    ASSERT_EQ(record.verdict, Verdict::crash);
    EXPECT_GT(record.call, 0);
    const std::string last_line = split(shell("pa-repro --device sim " + flags).out, "\n").back();
    ASSERT_EQ(last_line, record.stress->command);
    const Record again = repro(last_line.substr(last_line.find(' ')));
    EXPECT_FALSE(again.c.is_stress());
    EXPECT_EQ(again.c.calls(), 1);
    EXPECT_EQ(summary(again), summary(record));
    EXPECT_EQ(again.fault->offset, record.fault->offset);
  }
}

TEST(Mix, AFaultThatNeedsEarlierCallsKeepsThemInItsCommand) {
  const Record record =
      simulate(overread + "--mix --bs 128 --placement torch --seed 3 --n-repeat 400");
  ASSERT_EQ(record.verdict, Verdict::crash);
  EXPECT_TRUE(record.notes.back().ends_with("needs the calls before it, or comes by chance"));
  const std::string& command = record.stress->command;
  EXPECT_EQ(summary(repro(command.substr(command.find(' ')))), summary(record));
}

TEST(FirstCall, GivesACallTheInputsThatItHasInALongerRun) {
  const std::string flags =
      "--kernel specimen:causal-off-by-one --replay 1:40:1,2:9:1,1:40:3,1:9:3 ";
  const Record whole = simulate(flags);
  EXPECT_EQ(whole.label(), "WRONG@2");
  EXPECT_EQ(summary(simulate(flags + "--first-call 2")), summary(whole));
  EXPECT_EQ(simulate(flags + "--first-call 3").label(), "WRONG@3");
}

TEST(Duration, MakesCallsUntilItIsOver) {
  const Record record = simulate(small_mix + "--duration 1");
  EXPECT_EQ(summary(record), "OK");
  EXPECT_GE(record.total_seconds, 1);
  EXPECT_TRUE(record.reason.starts_with(count_of(record.stress->calls, "call") + " passed"));
  EXPECT_EQ(simulate(small_mix + "--duration 1e-9").stress->calls, 1);
}

TEST(Duration, ShowsProgressOnlyOnATerminal) {
  const std::string command = "pa-repro --device sim " + small_mix + "--duration 3";
  EXPECT_EQ(shell(command).err, "");
  const std::string shown =
      shell("TERM=xterm script -qec '" + command + "' /dev/null </dev/null").out;
  EXPECT_NE(shown.find(" of 3 s\r\r\033[K"), std::string::npos) << shown;
}

TEST(Stress, SimSaysThatNothingOverlapped) {
  EXPECT_EQ(
      simulate(small_mix + "--streams 2 --graph").notes,
      std::vector<std::string>{
          "--streams, --sync-every and --graph work only on a GPU, so the calls ran in turn"});
  EXPECT_FALSE(simulate("--bs 1 --ctx 16").stress);
}

TEST(Stress, WhatCannotBeDoneIsRefused) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"--mix --seq-lens 1:4", "give --mix or --seq-lens, not both"},
      {"--mix --same-inputs", "give --mix or --same-inputs, not both"},
      {"--duration 1 --replay 1:4:1", "give --duration or --replay, not both"},
      {"--first-call 1 --replay 1:4:1", "--first-call is 1, and --replay has calls 0 to 0"},
      {"--streams 2 --poison v-tail", "so the calls cannot overlap"},
      {"--streams 2 --poison unused-pages", "so the calls cannot overlap"},
      {"--streams 2 --decode-steps 4", "so the calls cannot overlap"},
      {"--sync-every 2 --dump x", "--dump needs calls that do not overlap"},
      {"--graph --placement torch", "--placement torch keeps every call's tensors"},
      {"--streams 0", "--streams: 0 is outside 1 to 64"}};
  for (const auto& [flags, message] : refusals) {
    const ProcessResult result = shell("pa-repro " + flags);
    EXPECT_EQ(result.exit_code, 2) << flags;
    EXPECT_NE(result.err.find(message), std::string::npos) << result.err;
  }
}

TEST(Stress, ASweepSaysWhatDidNotOverlapAndGivesTheCallAtFault) {
  const std::string report =
      Sweep("--device sim --kernel specimen:q-overread --streams 2 --n-repeat 9 " + small_mix)
          .process.out;
  EXPECT_NE(report.find("In 1 cell the calls ran in turn"), std::string::npos) << report;
  EXPECT_NE(report.find("--n-repeat 1 --first-call 6"), std::string::npos) << report;
}

TEST(Mix, ShapesThatTheKernelRefusesAreLeftOutAndCounted) {
  const TempDir dir;
  std::string description = read_file(PA_SOURCE_DIR "/kernels/descriptions/bundled.toml");
  description.insert(description.find("\"v_head_size <= 512\""), "\"qlen == 4\", ");
  write_file(dir / "four.toml", description);
  const std::string flags = small_mix + "--abi " + dir / "four.toml" + " ";
  int64_t taken = 0;
  for (int64_t call = 0; call < 7; ++call)
    taken += case_of(small_mix).shape(call).qlen == 4 ? 1 : 0;

  // Call 6, the last, has qlen 3.
  const Record record = simulate(flags + "--n-repeat 7 --dump " + dir / "dump");
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.stress->calls, taken);
  EXPECT_EQ(record.stress->refused_shapes, 7 - taken);
  EXPECT_TRUE(std::filesystem::exists(dir / "dump/O.npy"));
  EXPECT_EQ(summary(simulate(flags + "--n-repeat 1 --first-call 6")),
            "SKIP the kernel takes none of the shapes that --mix drew");
  EXPECT_NE(
      Sweep(flags + "--device sim --n-repeat 7").process.out.find("In 1 cell mix drew shapes"),
      std::string::npos);
}

TEST(Stress, TriageStartsFromTheCallAtFault) {
  const std::string report =
      shell("pa-sweep triage --device sim --kernel specimen:q-overread --duration 500 " + small_mix)
          .out;
  EXPECT_NE(report.find("--bs 1 --ctx 3 --qlen 3"), std::string::npos) << report;
}

}  // namespace
}  // namespace pa::test
