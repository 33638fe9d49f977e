// Guards on the hip device, and the host memory that they take before ROCm 7.
#include <algorithm>
#include <map>

#include "repro/device/extent.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/hip_harness.hpp"

namespace pa::test {
namespace {

const std::string wide_guards =
    "guards are 4 GiB wide; before ROCm 7, pa-repro holds their addresses itself";

/// K and V have just over 64 MiB each.
const std::string large_pool = "--page-ids 33000 --n-repeat 1 ";

class HostMemory : public RealHipTest {
 protected:
  /// Every test must stay under the limit.
  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_GT(peak(), 0U);
    EXPECT_LT(peak(), 1 * GiB);
  }

  Record run(const std::string& flags) const { return on_hip(HipRuntime::real, flags, counted()); }

  std::string probe(const std::string& arguments) const {
    const std::string environment = environment_for(HipRuntime::real) + counted();
    return shell(environment + " '" PA_HIP_PROBE "' " + arguments).out;
  }

 private:
  std::string counted() const { return "SIM_KFD_HOST_MEMORY=" + shell_quote(dir_ / "totals"); }

  /// The most that the driver was asked to hold at once, the runtime's own needs included.
  uint64_t peak() const {
    uint64_t most = 0;
    for (const std::string& total : split(read_file(dir_ / "totals"), "\n"))
      most = std::max<uint64_t>(most, std::stoull(total));
    return most;
  }

  TempDir dir_;
};

TEST_F(HostMemory, TheSmallestCaseKeepsItsWideGuards) {
  const Record record = run("");
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.notes, std::vector{wide_guards});
}

TEST_F(HostMemory, TorchsSegmentsFit) {
  const Record record = run("--placement torch");
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.notes, std::vector{wide_guards});
}

TEST_F(HostMemory, ALargePoolComesFromTheAllocatorAndIsStillGuarded) {
  const Record record = run(large_pool);
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.notes, std::vector{wide_guards});
  EXPECT_EQ(probe("20480 1 64"), "12 of 12 isolated\n" + wide_guards + "\n");
}

TEST_F(HostMemory, ManySlotsKeepTheirWideGuards) {
  EXPECT_EQ(probe("20480 256 64"), "2562 of 2562 isolated\n" + wide_guards + "\n");
}

TEST_F(HostMemory, WhatDoesNotFitGetsAGuardPageAndIsNamed) {
  const std::vector<std::string> lines = split(probe("1 1 61440"), "\n");
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[1],
            "guards are 4 GiB wide, but only one page after t7, t8 and t9, since before ROCm 7 "
            "reserved addresses take host memory");
}

TEST_F(HostMemory, AStraddleThatDoesNotFitIsRefused) {
  EXPECT_TRUE(summary(run("--straddle --page-ids 2^19"))
                  .starts_with("ERROR --straddle: this runtime cannot put K (1.0 GiB) at"));
}

TEST(HipGuards, Rocm7ReservesThemAndNeedsNoNote) {
  const Record record = on_hip(HipRuntime::fake, large_pool + "--straddle", "FAKE_HIP=rocm7");
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(record.notes, std::vector<std::string>{});
}

TEST(HipGuards, FreedAddressesAreNotReservedAgainAtOnce) {
  EXPECT_EQ(summary(on_hip(HipRuntime::fake, "--replay 1:16:2,3:50:4,1:16:2,3:50:4")), "OK");
}

// The fake's hipMalloc does not use the process's addresses, so it never lands in a fence.
TEST(HipGuards, ALargePoolOutsideItsFenceIsNoted) {
  const Record record = on_hip(HipRuntime::fake, large_pool);
  EXPECT_EQ(summary(record), "OK");
  EXPECT_TRUE(
      record.notes.at(0).starts_with("guards are 4 GiB wide, but only one page after K and V"));
  EXPECT_TRUE(summary(on_hip(HipRuntime::fake, large_pool + "--placement guard-start"))
                  .starts_with("ERROR --placement guard-start needs a guard before each tensor"));
}

TEST(HipGuards, APoolThatNothingCanGuardIsRefused) {
  const Record record =
      on_hip(HipRuntime::fake, "--page-ids 2^18", "HSA_DISABLE_FRAGMENT_ALLOCATOR=0");
  EXPECT_TRUE(summary(record).starts_with("ERROR cannot guard K")) << summary(record);
}

TEST(HipGuards, GuardPagesStandInForTheVirtualMemoryApi) {
  const std::map<std::string, std::string> reasons{
      {"FAKE_HIP=rocm6.1", "the virtual memory API needs ROCm 6.2"},
      {"FAKE_HIP=no-vmm", "the runtime has no virtual memory API"},
      {"FAKE_HIP=broken-vmm", "hipMemMap failed with hipErrorOther (801)"},
      {"FAKE_HIP=no-hints", "hipMemAddressReserve ignores the address asked for"}};
  for (const auto& [mode, reason] : reasons) {
    const std::string note = "each guard is one page after its tensor, since " + reason;
    const Record record = on_hip(HipRuntime::fake, "--replay 1:16:2,3:50:4", mode);
    EXPECT_EQ(summary(record), "OK");
    EXPECT_EQ(record.notes, std::vector{note});
    EXPECT_EQ(summary(on_hip(HipRuntime::fake, overread, mode)),
              "CRASH@0 access past the end of Q");
    EXPECT_EQ(summary(on_hip(HipRuntime::fake, "--placement guard-start", mode)),
              "ERROR --placement guard-start needs a guard before each tensor: " + note);
    EXPECT_TRUE(summary(on_hip(HipRuntime::fake, "--straddle --page-ids 8000", mode))
                    .starts_with("ERROR --straddle: this runtime cannot put K"));
  }
}

TEST(HipGuards, AmongGuardPagesOnlyANearFaultBelongsToATensor) {
  constexpr uint64_t q = 1024 * GiB;
  const std::vector<Extent> apart{{"Q", {q, 8 * KiB}}, {"K", {q + 12 * GiB, 8 * KiB}}};
  const std::vector<Extent> close{{"Q", {q, 8 * KiB}}, {"K", {q + 12 * KiB, 8 * KiB}}};
  const auto reason = [](uint64_t page, const std::vector<Extent>& extents) {
    Failure failure{.fault = Fault{}, .address = page};
    attribute_page(failure, extents);
    return failure.reason + (is_in_guard(page, extents) ? ", in a guard" : "");
  };
  EXPECT_EQ(reason(q + 1 * GiB, apart), "access past the end of Q, in a guard");
  EXPECT_EQ(reason(q + 8 * KiB, close), "access past the end of Q, in a guard");
  EXPECT_EQ(reason(q + 1 * GiB, close),
            "access at 0x10040000000, which may have strayed from any of several tensors");
  EXPECT_EQ(reason(q + 4 * KiB, apart), "access at byte 4096 of Q");
}

}  // namespace
}  // namespace pa::test
