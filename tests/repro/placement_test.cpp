#include <gtest/gtest.h>

#include "repro/device/torch_allocator.hpp"
#include "support/bytes.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

using Spot = TorchAllocator::Spot;

TEST(TorchAllocator, RoundsSplitsAndTakesTheBestFit) {
  TorchAllocator model;
  EXPECT_EQ(model.allocate(1), (Spot{0, 0}));
  const Spot big = model.allocate(4096);
  EXPECT_EQ(big, (Spot{0, 512}));
  model.allocate(512);
  const Spot small = model.allocate(1000);
  model.allocate(512);
  model.free(big);
  model.free(small);
  EXPECT_EQ(model.allocate(600), small);
  EXPECT_EQ(model.allocate(600), big);
}

TEST(TorchAllocator, MergesFreeNeighbours) {
  TorchAllocator model;
  const std::array spots{model.allocate(512), model.allocate(512), model.allocate(512),
                         model.allocate(512)};
  for (const size_t i : {0, 2, 1}) model.free(spots.at(i));
  EXPECT_EQ(model.allocate(1536), (Spot{0, 0}));
}

TEST(TorchAllocator, LargeRequestsHaveTheirOwnSegments) {
  TorchAllocator model;
  EXPECT_EQ(model.segment_size(model.allocate(1 * MiB).segment), 2 * MiB);
  EXPECT_EQ(model.segment_size(model.allocate(11 * MiB).segment), 12 * MiB);
  // The last 1 MiB of that segment was too little to split off.
  EXPECT_EQ(model.allocate(1 * MiB + 1), (Spot{2, 0}));
  EXPECT_EQ(model.segment_size(2), 20 * MiB);
}

TEST(Placement, TorchHidesTheOverReadExceptAtBatch128) {
  const Sweep sweep(overread +
                    "--device sim --placement torch --check off --bs 64,127..129 --qlen 2..4");
  EXPECT_EQ(sweep.findings({"bs", "qlen"}), std::vector<std::string>{"CRASH@1: bs 128 qlen 3"});
  EXPECT_EQ(sweep.count(Verdict::ok), 11);
}

TEST(Placement, PlainHidesItUnlessQFillsItsBlock) {
  EXPECT_EQ(summary(simulate(overread + "--placement plain --bs 1")), "OK");
  EXPECT_EQ(summary(simulate(overread + "--placement plain --bs 1024 --n-repeat 1")),
            "CRASH@0 read past the end of Q");
}

TEST(Placement, SlackIsExactToTheByteOnSim) {
  EXPECT_EQ(simulate(overread + "--bs 1 --slack 2047").fault.value_or(Fault{}).past_end, 2047);
  EXPECT_EQ(summary(simulate(overread + "--bs 1 --slack 2048")), "OK");
}

TEST(Placement, OnlyTheNamedTensorsAreGuarded) {
  EXPECT_EQ(summary(simulate(overread + "--bs 1 --guard K,V,O")), "OK");
  EXPECT_EQ(summary(simulate(overread + "--bs 1 --guard q")), "CRASH@0 read past the end of Q");
  EXPECT_EQ(summary(simulate(overread + "--bs 1 --guard sinks")),
            "SKIP --guard sinks: this launch takes no such tensor");
  EXPECT_EQ(
      shell("pa-repro --bs 1 --ctx 16 --guard blocktable").err,
      "pa-repro: error: --guard: there is no tensor 'blocktable'; did you mean 'block_table'?\n");
}

TEST(Placement, AWriteThatStaysInMappedMemoryIsWrong) {
  for (const char* placement : {"--placement plain", "--placement torch", "--slack 4096"}) {
    const Record record =
        simulate(std::string("--kernel specimen:output-overwrite --bs 1 --ctx 16 ") + placement);
    EXPECT_EQ(record.label(), "WRONG@0") << placement;
    EXPECT_EQ(record.mismatch.value_or(Mismatch{}).kind, Mismatch::Kind::clobbered) << placement;
  }
}

TEST(Placement, TensorsOfChangingSizesStayGuarded) {
  EXPECT_EQ(summary(simulate("--kernel specimen:q-overread --replay 4:40:4,1:90:2,2:16:3")),
            "CRASH@2 read past the end of Q");
}

}  // namespace
}  // namespace pa::test
