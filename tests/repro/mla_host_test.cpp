// What AITER's host does for MLA, with no kernel: its choice of binary, its planners and its
// merges.
#include <cmath>

#include <gtest/gtest.h>

#include "repro/family/steps/steps.hpp"
#include "repro/family/steps/work_list.hpp"
#include "repro/source/aiter_choice.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "tests/repro/generated.hpp"

namespace pa::test {
namespace {

using Lines = std::vector<std::string>;

template <class T>
std::span<T> elements_of(const Call& call, const char* name) {
  const Tensor& tensor = call.tensors.at(name);
  return {reinterpret_cast<T*>(tensor.at(0)), static_cast<size_t>(element_count(tensor.shape))};
}

/// "WORKGROUP: s SEQUENCE q FIRST..END kv FIRST..END +TOKENS AFTER row SPLIT ROW" for each item.
Lines planned(const HostStep& step, const std::string& flags, const StepSettings& settings) {
  Generated inputs(flags);
  Call call = inputs.call(0);
  step.before_launches(call, settings);
  const auto starts = elements_of<int32_t>(call, "work_indptr");
  const auto* items = reinterpret_cast<const WorkItem*>(call.tensors.at("work_info").at(0));
  EXPECT_EQ(std::ssize(starts), settings.at("workgroups") + 1);
  Lines lines;
  for (size_t workgroup = 0; workgroup + 1 < starts.size(); ++workgroup) {
    for (const WorkItem& it : std::span(items + starts[workgroup], items + starts[workgroup + 1])) {
      lines.push_back(fmt::format("{}: s{} q{}..{} kv{}..{} +{} row {}", workgroup, it.sequence,
                                  it.first_token, it.end_token, it.first_page, it.end_page,
                                  it.tokens_after, it.split_row));
    }
  }
  return lines;
}

Lines mla_plan(const std::string& flags, int64_t heads = 8) {
  return planned(
      mla_work_list_step(), "--mla " + flags,
      {{"workgroups", 8}, {"heads", heads}, {"tile-rows", 128}, {"block", 16}, {"in-tokens", 0}});
}

TEST(MlaPlanner, CutsWhereAnAllowanceEnds) {
  // The cost is 40 blocks and an overhead of 16, so each of two workgroups may take 28 blocks.
  EXPECT_EQ(mla_plan("--seq-lens 2:640 --kv-splits 2"),
            (Lines{"0: s0 q0..2 kv0..448 +192 row 0", "1: s0 q0..2 kv448..640 +0 row 2"}));
}

TEST(MlaPlanner, LeavesNoTailThatIsShorterThanTheQuery) {
  EXPECT_EQ(mla_plan("--seq-lens 4:51 --kv-splits 8"), Lines{"0: s0 q0..4 kv0..51 +0 row -1"});
  EXPECT_EQ(mla_plan("--seq-lens 4:52 --kv-splits 8"),
            (Lines{"0: s0 q0..4 kv0..48 +4 row 0", "1: s0 q0..4 kv48..52 +0 row 4"}));
}

TEST(MlaPlanner, HidesLaterTokensFromEachTileOnlyUnderAMask) {
  const std::string flags = "--seq-lens 2:20 --num-q-heads 128 ";
  EXPECT_EQ(mla_plan(flags, 128),
            (Lines{"0: s0 q0..1 kv0..19 +1 row -1", "0: s0 q1..2 kv0..20 +0 row -1"}));
  EXPECT_EQ(mla_plan(flags + "--causal no", 128)[0], "0: s0 q0..1 kv0..20 +0 row -1");
  EXPECT_EQ(mla_plan(flags + "--cp-ranks 2", 128)[0], "0: s0 q0..1 kv0..20 +0 row -1");
}

TEST(MlaPlanner, GivesEachFoldTheSamePages) {
  EXPECT_EQ(mla_plan("--seq-lens 2:9,2:5 --num-q-heads 32", 16),
            (Lines{"0: s0 q0..2 kv0..9 +0 row -1", "1: s1 q2..4 kv0..9 +0 row -1",
                   "2: s2 q4..6 kv9..14 +0 row -1", "3: s3 q6..8 kv9..14 +0 row -1"}));
}

TEST(PrefillPlanner, SharesTheBlocksThatEachTileSees) {
  EXPECT_EQ(planned(prefill_work_list_step(), "--seq-lens 300:300 --num-q-heads 1 --block-size 1",
                    {{"workgroups", 2}}),
            (Lines{"0: s0 q0..256 kv0..256 +0 row -1", "0: s0 q256..300 kv0..128 +172 row 0",
                   "1: s0 q256..300 kv128..300 +0 row 256"}));
}

TEST(HeadFolding, ReordersQAndPutsTheOutputBack) {
  Generated inputs("--bs 2 --ctx 8 --qlen 2 --num-q-heads 4 --head-size 8 --kv-dtype bf16");
  Call call = inputs.call(0);
  const StepSettings settings{{"heads", 2}};
  head_folding_step().before_launches(call, settings);
  const auto q = elements_of<uint16_t>(call, "Q");
  const auto folded = elements_of<uint16_t>(call, "folded_q");
  // The second token of the first fold is the first two heads of the second token.
  EXPECT_TRUE(std::ranges::equal(folded.subspan(16, 16), q.subspan(32, 16)));
  std::ranges::copy(folded, elements_of<uint16_t>(call, "folded_out").begin());
  head_folding_step().after_launches(call, settings);
  EXPECT_TRUE(std::ranges::equal(elements_of<uint16_t>(call, "O"), q));
}

TEST(MlaSplits, MergeByWeightAndPassOnWhatWasNotWritten) {
  Generated inputs(
      "--seq-lens 1:40,1:16,1:17 --num-q-heads 1 --head-size 4 --dtype fp32 --kv-dtype auto --lse");
  Call call = inputs.call(0);
  const StepSettings settings{{"splits", 2}, {"merge-tokens", 16}, {"merges", 1}};
  mla_splits_step().before_launches(call, settings);
  const auto write = [&](size_t row, float value, float weight) {
    std::ranges::fill(elements_of<float>(call, "split_out").subspan(4 * row, 4), value);
    elements_of<float>(call, "split_log_sum")[row] = std::log(weight);
  };
  write(0, 1, 1);
  write(1, 5, 3);
  write(2, 7, 2);
  write(4, 9, 2);
  mla_splits_step().after_launches(call, settings);
  EXPECT_FLOAT_EQ(elements_of<float>(call, "O")[0], 4);
  EXPECT_FLOAT_EQ(elements_of<float>(call, "log_sum_exp")[0], std::log(4.0F));
  EXPECT_FLOAT_EQ(elements_of<float>(call, "O")[4], 7);
  EXPECT_TRUE(is_unwritten(Element::fp32, call.tensors.at("O").at(8)));
}

class MlaChoice : public testing::Test {
 protected:
  std::string chosen(const std::string& flags, const std::string& arch = "gfx950") const {
    const Case c = case_of("--mla " + flags);
    return choose_mla_kernel(table, c, c.qlen, arch);
  }

  const AiterTable table{"mla_asm.csv",
                         "// A comment, with a comma.\n"
                         "qType,kvType,Gqa,ps,qSeqLen,prefill,causal,lse,co_name\n"
                         "bf16,bf16,16,0,1,0,1,0,decode\n"
                         "bf16,bf16,16,0,4,0,1,0,four\n"
                         "bf16,bf16,16,1,4,0,1,0,narrow\n"
                         "bf16,bf16,64,1,1,0,1,0,wide\n"
                         "bf16,bf16,32,1,4,0,1,0,widest\n"
                         "bf16,bf16,32,1,4,0,0,1,widest-msk0-lse\n"
                         "fp8,fp8,16,1,1,0,0,0,fp8-msk0\n"
                         "fp8,fp8,16,1,1,0,1,0,fp8\n",
                         {{"cprr", "0"}}};
};

TEST_F(MlaChoice, PadsWidensAndFolds) {
  const std::string persistent = "--kv-dtype bf16 --persistent --num-q-heads ";
  EXPECT_EQ(chosen("--kv-dtype bf16 --num-q-heads 16 --qlen 1 --lse"), "decode");
  EXPECT_EQ(chosen("--kv-dtype bf16 --num-q-heads 16 --qlen 2"), "four");
  EXPECT_EQ(chosen(persistent + "16 --qlen 2"), "wide");
  EXPECT_EQ(chosen(persistent + "48 --qlen 4"), "wide");
  EXPECT_EQ(chosen(persistent + "16 --qlen 8"), "widest");
  EXPECT_EQ(chosen(persistent + "64 --qlen 2 --causal no --lse"), "widest-msk0-lse");
  EXPECT_EQ(chosen(persistent + "128 --qlen 2", "gfx942"), "narrow");
  EXPECT_EQ(chosen("--dtype fp8 --persistent --num-q-heads 48 --qlen 1 --causal no"), "fp8");
  EXPECT_THROW(chosen("--kv-dtype bf16 --num-q-heads 48 --qlen 1"), Unsupported);
}

TEST_F(MlaChoice, KnowsWhichRowsAreShadowed) {
  Lines shadowed;
  for (const AiterTable::Row& row : table.rows()) {
    if (!is_mla_row_reached(table, row, "gfx950")) shadowed.push_back(row.at("co_name"));
  }
  EXPECT_EQ(shadowed, (Lines{"narrow", "fp8-msk0"}));
}

}  // namespace
}  // namespace pa::test
