#include <gtest/gtest.h>

#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "repro/case/runtime_message.hpp"
#include "repro/case/spelling.hpp"
#include "support/errors.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

std::string refusal(const std::string& flags) {
  try {
    return "accepted: " + case_command(case_of(flags));
  } catch (const UsageError& error) {
    return error.what();
  }
}

TEST(Spelling, NumbersAsPeopleTypeThem) {
  for (const auto& [text, value] :
       std::initializer_list<std::pair<const char*, int64_t>>{{"70_000", 70000},
                                                              {"70,000", 70000},
                                                              {"8Mi", 8388608},
                                                              {"16k", 16384},
                                                              {"1.5K", 1536},
                                                              {"2^24", 16777216},
                                                              {"2**31", 2147483648},
                                                              {"2**31-1", 2147483647},
                                                              {"0x80", 128},
                                                              {"128.0", 128},
                                                              {"1e6", 1000000},
                                                              {" +7 ", 7},
                                                              {"-1", -1},
                                                              {"010", 10}}) {
    EXPECT_EQ(parse_integer(text), value) << text;
  }
  for (const char* text :
       {"", "1.5", "1.024", "12,34", "2^64", "1e30", "99999999999999999999", "8x", "nan"}) {
    EXPECT_THROW(parse_integer(text), UsageError) << text;
  }
  EXPECT_EQ(reading_note(field("ctx"), "16k"), "read --ctx 16k as 16384");
}

TEST(Spelling, FlagsTypesAndChips) {
  EXPECT_EQ(case_command(case_of(
                "--Batch_Size 4 --kv_len 1k --page-size 32 --head_dim 64 --dtype torch.float16 "
                "--kv-cache-dtype Float8_E4M3FN --arch gfx942:sramecc+:xnack-")),
            "pa-repro --arch gfx942 --bs 4 --ctx 1024 --qlen 3 --head-size 64 --kv-dtype fp8_e4m3 "
            "--dtype fp16 --block-size 32");
  EXPECT_EQ(parse_arch("MI355X"), "gfx950");
}

TEST(Spelling, PastedShapes) {
  EXPECT_EQ(case_command(case_of("bs=12 ctx=6724 qlen=3 total_qo=36")),
            "pa-repro --bs 12 --ctx 6724 --qlen 3 --kv-dtype fp8");
  EXPECT_EQ(case_command(case_of("batch_size=128, ctx_len=99, qlen=2, GQA=16, head_dim=128")),
            "pa-repro --bs 128 --ctx 99 --qlen 2 --num-q-heads 16 --kv-dtype fp8");
  EXPECT_EQ(case_command(case_of("[(1, 213), (3, 16)]")),
            "pa-repro --seq-lens 1:213,3:16 --kv-dtype fp8");
  EXPECT_EQ(case_of("CRASH at iter=2 bs=2 GQA=8 --num-kv-heads 2").num_q_heads, 16);
  EXPECT_EQ(refusal("mine.co bs=1"),
            "'mine.co' is neither a flag nor part of a shape such as bs=128 ctx=6724; a binary "
            "goes after --kernel");
  EXPECT_EQ(refusal("bs=2 qlen=3 total_qo=7"), "total_qo=7 is not bs 2 times qlen 3");
  EXPECT_EQ(refusal("mtp=2"),
            "'mtp' means qlen - 1, qlen or qlen + 10, by who writes it; give qlen");
}

TEST(Case, AnImpossibleOneNamesTheFlags) {
  EXPECT_EQ(refusal("--num-q-heads 9 --num-kv-heads 2"),
            "--num-q-heads 9 is not a multiple of --num-kv-heads 2");
  EXPECT_EQ(refusal("--ctx 100 --table-width 6"),
            "--table-width 6 is too narrow: --ctx 100 at --block-size 16 needs 7 entries");
  EXPECT_EQ(refusal("--ctx 2"), "--qlen 3 is more than --ctx 2, which includes the query tokens");
  EXPECT_EQ(refusal("--bs -1"), "--bs: -1 is outside 1 to 1,048,576");
  EXPECT_EQ(refusal("--rev main"), "--rev needs --aiter or --git");
  EXPECT_EQ(refusal("--placment plain"), "unknown flag --placment; did you mean '--placement'?");
  EXPECT_EQ(refusal("--placement torch --slack 8"),
            "--slack needs --placement guard-end or guard-start");
}

TEST(Case, BatchesFollowTheCalls) {
  const Case growing = case_of("--seq-lens 5:5,2:9 --decode-steps 2 --pad-bs 3");
  EXPECT_EQ(growing.calls(), 3);
  EXPECT_EQ(growing.batch(0), (std::vector<SeqLen>{{5, 5}, {2, 9}, {1, 0}}));
  EXPECT_EQ(growing.batch(2), (std::vector<SeqLen>{{1, 7}, {1, 11}, {1, 0}}));
  EXPECT_EQ(case_of("--replay 1:8:2,2:30:3").batch(1), (std::vector<SeqLen>{{3, 30}, {3, 30}}));
}

TEST(RuntimeMessage, TellsFaultsFromTheMachinesTroubles) {
  using enum RuntimeMessage::Kind;
  const auto found = find_runtime_message(
      "[HIP error](an illegal memory access)\nMemory access fault by GPU node-2 (Agent handle: "
      "0x55) on address "
      "0x7f0000200000(may not be exact address). Reason: Unknown.\n");
  EXPECT_EQ(found->address, 0x7f0000200000U);
  EXPECT_EQ(find_runtime_message(
                "Memory access fault by GPU node-1 (Agent handle: 0x1) on address (nil).")
                ->address,
            0U);
  EXPECT_EQ(find_runtime_message("Triton Error [HIP]: Code: 700")->kind, memory_fault);
  EXPECT_EQ(
      find_runtime_message("Queue 0x1 aborting with error : HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION")
          ->kind,
      illegal_instruction);
  EXPECT_EQ(find_runtime_message(
                "aborting with error : HSA_STATUS_ERROR_EXCEPTION Available Free mem : 0 MB")
                ->kind,
            out_of_resources);
  EXPECT_FALSE(find_runtime_message("all is well"));
}

TEST(RuntimeMessage, AFrameworksEchoDoesNotHideTheCause) {
  using enum RuntimeMessage::Kind;
  const std::vector<std::pair<std::string, RuntimeMessage::Kind>> rows{
      {"Memory access fault by GPU node-2 on address 0x1000. Reason: DRAM ECC failure.",
       ecc_failure},
      {"HW Exception by GPU node-2 (Agent handle: 0x1) reason :ECC", ecc_failure},
      {"Queue 0x1 aborting with error : HSA_STATUS_ERROR_INVALID_ISA: The instruction", refusal},
      {"Memory critical error by agent node-0 (Agent handle: 0x1) on address 0x1000.", refusal}};
  for (const auto& [line, kind] : rows)
    EXPECT_EQ(find_runtime_message("HIP error: unspecified launch failure\n" + line)->kind, kind);
}

}  // namespace
}  // namespace pa::test
