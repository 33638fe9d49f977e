// Many calls on the hip device, with the service kernels: ahead of their verdicts, or overlapping.
// No AMD GPU is involved.
#include <nlohmann/json.hpp>

#include "repro/case/serialised.hpp"
#include "tests/repro/hip_harness.hpp"

namespace pa::test {
namespace {

const std::string small_pool = "--bs 2 --ctx 20 --num-blocks 8 --num-q-heads 2 --head-size 32 ";

/// All that a record says of the kernel's output.
Json outcome_of(const Record& record) {
  const Json json = record_to_json(record);
  return {summary(record), json.value("checked", Json()), json.value("mismatch", Json())};
}

Record on_sim_gfx942(const std::string& flags) { return simulate("--arch gfx942 " + flags); }

Record faked(const std::string& flags, const std::string& variables = "") {
  return on_hip(HipRuntime::fake, small_pool + flags, variables);
}

using Pipeline = EachHipTest;

TEST_P(Pipeline, GivesSimsOutputBitForBit) {
  for (const char* calls :
       {"--n-repeat 9", "--n-repeat 9 --mix --streams 2 --sync-every 3 --graph"}) {
    const Record record = on_hip(GetParam(), small_pool + calls);
    EXPECT_EQ(summary(record), "OK");
    EXPECT_EQ(outcome_of(record), outcome_of(on_sim_gfx942(small_pool + calls))) << calls;
  }
}

TEST_P(Pipeline, ACrashAmongStreamsEndsWithACommandThatReproducesIt) {
  const Record record =
      on_hip(GetParam(), overread + small_pool + "--qlen 4 --mix --streams 8 --first-call 4");
  ASSERT_EQ(summary(record), "CRASH@6 access past the end of Q");
  EXPECT_EQ(record.stress->window, (std::array<int64_t, 2>{4, 8}));
  EXPECT_EQ(record.stress->needs_overlap, false);
  const std::string& command = record.stress->command;
  const Record again = repro(command.substr(command.find(' ')), environment_for(GetParam()));
  EXPECT_EQ(summary(again), summary(record));
  EXPECT_FALSE(again.c.is_stress());
}

PA_ON_EACH_HIP_RUNTIME(Pipeline);

TEST(FakePipeline, EveryWayOfWorkingGivesTheSameRecord) {
  for (const char* flags :
       {"", "--lse --kv-splits 2", "--same-inputs", "--poison all",
        "--kernel specimen:causal-off-by-one", "--kernel specimen:unmasked-tail --poison v-tail",
        "--kernel specimen:unwritten-rows --mix --qlen 1",
        "--kernel specimen:unwritten-rows --mix --first-call 1",
        "--kernel specimen:output-overwrite --slack 512"}) {
    const std::string calls = std::string(flags) + " --n-repeat 12 ";
    const Json expected = outcome_of(faked(calls + "--host-inputs"));
    EXPECT_EQ(expected[0], outcome_of(on_sim_gfx942(small_pool + calls))[0]) << flags;
    for (const char* way : {"", "--threads 1", "--graph"})
      EXPECT_EQ(outcome_of(faked(calls + way)), expected) << flags << way;
  }
}

TEST(FakePipeline, AWrongCallWinsOverALaterCrashThatCameBeforeItsVerdict) {
  // The reference of call 0 takes far longer than the start of call 1.
  const std::string flags =
      "--kernel specimen:causal-off-by-one --bs 1 --ctx 600 --qlen 64 --head-size 128 --num-blocks "
      "64 --check full "
      "--n-repeat 20";
  for (const char* event : {"FAKE_HIP_EVENT=segv@1", "FAKE_HIP_EVENT=trap@1",
                            "FAKE_HIP_EVENT=reset@1", "FAKE_HIP_EVENT=late-line@1"})
    EXPECT_EQ(faked(flags, event).label(), "WRONG@0") << event;
  const Record crash = faked("--n-repeat 20", "FAKE_HIP_EVENT=segv@13");
  EXPECT_EQ(crash.label(), "CRASH@13");
  EXPECT_FALSE(crash.unjudged);
}

TEST(FakePipeline, AFaultThatNeedsOverlapSaysSo) {
  for (const std::string mode : {"FAKE_HIP=rocm6 ", "FAKE_HIP=rocm7 "}) {
    const std::string variables = mode + "FAKE_HIP_EVENT=overlap@5 ";
    EXPECT_EQ(summary(faked("--n-repeat 12", variables)), "OK");
    const Record record = faked("--n-repeat 12 --streams 2 --sync-every 4", variables);
    EXPECT_EQ(record.label(), "CRASH@4");
    EXPECT_EQ(record.stress->needs_overlap, true);
    EXPECT_EQ(record.stress->command, "");
    EXPECT_TRUE(
        record_text(record).ends_with("window: calls 4 to 7, on 2 streams\n         serialised, "
                                      "the window passes: the fault needs "
                                      "overlap or earlier calls, or comes by chance\n"))
        << record_text(record);
  }
}

TEST(FakePipeline, WhatACallCanReachDoesNotDependOnTheCallsBeforeIt) {
  const std::string flags = overread +
                            "--ctx 40 --qlen 4 --num-q-heads 8 --head-size 128 --placement "
                            "guard-start --mix --n-repeat 8 ";
  EXPECT_EQ(faked(flags).label(), "CRASH@6");
  EXPECT_EQ(faked(flags + "--streams 2").stress->needs_overlap, false);
}

TEST(FakePipeline, AReplayOfEqualInputsComparesTwoCalls) {
  EXPECT_EQ(call_alone(case_of("--same-inputs --graph"), 3).all_calls().first, 2);
  EXPECT_EQ(call_alone(case_of("--same-inputs --graph"), 3).calls(), 2);
}

TEST(FakePipeline, AFaultLineAfterTheLastWindowIsInThatWindow) {
  const Record record =
      faked("--n-repeat 4 --streams 2 --sync-every 2", "FAKE_HIP_EVENT=late-line@3");
  EXPECT_EQ(record.label(), "CRASH@2");
  EXPECT_EQ(record.stress->window, (std::array<int64_t, 2>{2, 3}));
}

TEST(FakePipeline, AGraphIsCapturedAgainOnlyForOtherLaunches) {
  EXPECT_EQ(faked("--graph --n-repeat 6").stress->graphs, 1);
  EXPECT_EQ(faked("--graph --n-repeat 6 --streams 2 --sync-every 2").stress->graphs, 2);
  EXPECT_EQ(faked("--graph --replay 1:16:1,1:15:1,2:16:1").stress->graphs, 2);
  EXPECT_EQ(faked("--graph --mix --qlen 1 --pad-bs 2 --table-width 2").stress->graphs, 1);
}

TEST(FakePipeline, ADurationEndsWithEveryCallJudged) {
  const Record record = faked("--qlen 1 --duration 0.5 --streams 2");
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.checked->rows, 4 * record.stress->calls);
}

TEST(FakePipeline, NoLostUploadIsBlamedOnTheKernel) {
  for (const std::string calls :
       {"--n-repeat 2", "--n-repeat 9", "--n-repeat 2 --same-inputs --check off"}) {
    int errors = 0;
    for (int upload = 0; upload < 24; ++upload) {
      const Record record = faked(calls, "FAKE_HIP_EVENT=lose-upload@" + std::to_string(upload));
      EXPECT_FALSE(is_finding(record.verdict)) << calls << " " << upload << " " << summary(record);
      errors += record.reason.find("did not arrive") != std::string::npos ? 1 : 0;
    }
    EXPECT_GT(errors, 5) << calls;
  }
}

}  // namespace
}  // namespace pa::test
