// Sources and families as pa-sweep uses them: in its own process, with no device and no tensor.
#include <algorithm>

#include <gtest/gtest.h>
#include <sys/resource.h>

#include "repro/case/refusal.hpp"
#include "repro/family/resolver.hpp"
#include "repro/source/aiter.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/common/made_up_aiter.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

class Resolve : public testing::Test {
 protected:
  Case aiter_case(const std::string& flags) const {
    return case_of("--aiter " + tree.path() + " " + flags);
  }

  std::string files_of(const std::string& flags) const {
    const Case c = aiter_case(flags);
    const auto source = open_source(c);
    std::vector<std::string> names;
    for (const KernelFile* file : source->files_of(c, "gfx950"))
      names.push_back(file->identity.name);
    return join(names, " ");
  }

  MadeUpAiter tree;
};

TEST_F(Resolve, ATreeListsItsBinaries) {
  const auto on_disk = aiter_tree(tree.path(), "").binaries_under("hsa");
  EXPECT_EQ(on_disk.size(), 11U);
  EXPECT_EQ(on_disk.front(), "hsa/gfx942/pa/decode.co");
  EXPECT_EQ(aiter_tree(tree.path(), tree.commit()).binaries_under("hsa"), on_disk);
}

TEST_F(Resolve, TheGroupsOfCallsRunFromTheFirstCallToTheLast) {
  const Case c = aiter_case("--replay 1:9:2,1:9:1,1:9:1,1:9:3,1:9:3,1:9:3 --first-call 2");
  std::vector<int64_t> bounds;
  for (const CallRange calls : open_source(c)->call_groups(c))
    bounds.insert(bounds.end(), {calls.first, calls.end});
  EXPECT_EQ(bounds, (std::vector<int64_t>{2, 3, 3, 6}));
}

TEST_F(Resolve, ASourceSaysWhichBinariesAWholeCaseUses) {
  EXPECT_EQ(files_of("--kv-dtype bf16 --qlen 2"), "masked.co");
  EXPECT_EQ(files_of("--kv-dtype bf16 --qlen 2 --decode-steps 3"), "masked.co decode.co");
  EXPECT_EQ(files_of("--kv-dtype bf16 --causal no --replay 1:9:1,1:9:3,1:9:1"),
            "decode.co unmasked.co");
  EXPECT_THROW(files_of("--kv-dtype int8"), Unsupported);
}

TEST_F(Resolve, AnEmptyCellOfAitersTableShiftsNoColumn) {
  tree.write("hsa/gfx950/pa/pa_asm.csv",
             "qType,kvType,Gqa,Mtp,Msk,Hp,blkSz,knl_name,co_name,ps,qTile,quant_type\r\n"
             "bf16,bf16,8,0,0,0,16,,\"decode.co\",0,0,0\r\n");
  EXPECT_EQ(files_of("--kv-dtype bf16 --qlen 1"), "decode.co");
}

TEST_F(Resolve, ACaseOfTerabytesIsResolvedInMegabytes) {
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const int64_t before = peak_kib();
  const Case c =
      aiter_case("--bs 30000 --ctx 1000000 --qlen 2 --kv-dtype auto --num-blocks 2000000000");
  const auto source = open_source(c);
  const Problem problem = Resolver(c, *source, nominal_chip("gfx942")).resolve_all(c);
  EXPECT_EQ(problem.kv_type, Element::bf16);
  EXPECT_EQ(problem.kv_layout, KvLayout::aiter);
  EXPECT_TRUE(problem.causal);
  EXPECT_EQ(problem.pool.pages(), 2'000'000'000);
  EXPECT_LT(peak_kib() - before, 100 * 1024);
}

TEST_F(Resolve, ALaterCallThatTheKernelDoesNotTakeIsRefused) {
  const Case c = aiter_case("--path persistent.co --replay 1:9:4,1:9:5");
  const auto source = open_source(c);
  EXPECT_THROW(Resolver(c, *source, nominal_chip("gfx950")).resolve_all(c), Refusal);
}

TEST_F(Resolve, AHostStepIsKnownAndHasItsSettings) {
  const auto refusal = [](const std::string& step) {
    try {
      parse_description("[[host-step]]\n" + step + "\n[supports]\n", "k.toml");
    } catch (const UsageError& error) {
      return std::string(error.what());
    }
    return std::string("read");
  };
  EXPECT_EQ(
      refusal("name = 'aiter-work-lists'"),
      "k.toml:2: 'aiter-work-lists' is not one of aiter-work-list, aiter-mla-work-list, "
      "aiter-prefill-work-list, aiter-merge, aiter-fold-heads, aiter-mla-splits; did you mean "
      "'aiter-work-list'?");
  EXPECT_EQ(refusal("name = 'aiter-work-list'"), "k.toml:1: 'workgroups' is missing");
  EXPECT_EQ(refusal("name = 'aiter-merge'"),
            "k.toml:1: aiter-merge needs work_info from an earlier step");
}

}  // namespace
}  // namespace pa::test
