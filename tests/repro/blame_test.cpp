// A kernel is skipped only for what its host never sends, and blamed only for what it does.
#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/common/made_up_aiter.hpp"
#include "tests/repro/hip_harness.hpp"

namespace pa::test {
namespace {

class Blame : public testing::Test {
 protected:
  Record run(const std::string& flags) const {
    return repro(tree.flags() + "--n-repeat 1 " + flags);
  }

  MadeUpAiter tree;
};

TEST_F(Blame, RaggedQueriesReachThePersistentKernelsAndThoseOfOneLength) {
  EXPECT_EQ(summary(run("--path persistent.co --seq-lens 4:40,2:40,0:9,3:40 --kv-splits 2")), "OK");
  const std::string gqa10 = "--arch gfx942 --num-q-heads 10 --block-size 1024 --seq-lens 2:9,1:9";
  EXPECT_EQ(summary(run(gqa10)), "CRASH@0 read past the end of Q");
  EXPECT_EQ(summary(run(gqa10 + " --guard O")), "CRASH@0 write past the end of O");
}

TEST_F(Blame, OnlyAMultipleOfEightServesASmallerGqa) {
  const std::string flags = " --bs 1 --ctx 9 --qlen 2 --num-q-heads 7 --block-size 1024";
  const std::string refusal = "SKIP the kernel does not support this: AITER sends it no GQA but 10";
  EXPECT_EQ(summary(run("--path two-tokens.co" + flags)), refusal);
  EXPECT_EQ(
      summary(simulate("--kernel " + shell_quote(made_up_kernel("two-tokens", "gfx942")) + flags)),
      refusal);
}

TEST_F(Blame, TheTableOutranksTheName) {
  tree.write("hsa/gfx950/pa/pa_asm.csv",
             "qType,kvType,Gqa,Mtp,Msk,Hp,blkSz,knl_name,co_name\n"
             "bf16,bf16,16,0,0,0,32,a,decode.co\n"
             "bf16,bf16,8,1,1,0,16,b,masked.co\n"
             "bf16,bf16,8,1,1,0,64,b,masked.co\n");
  const std::string flags = "--bs 1 --ctx 40 --kv-dtype bf16 ";
  EXPECT_EQ(summary(run(flags + "--qlen 1 --block-size 32 --num-q-heads 12")), "OK");
  EXPECT_EQ(summary(run(flags + "--qlen 1 --path decode.co")),
            "SKIP the kernel needs block_size == 32, and block_size is 16");
  EXPECT_EQ(summary(run(flags + "--qlen 2 --block-size 64")), "OK");
  EXPECT_EQ(run("--path decode.co --fit").c.block_size, 32);
}

TEST_F(Blame, AFindingSaysWhenTheTypesAreUnknown) {
  const auto says_so = [&](const std::string& kernel, const std::string& flags) {
    const Record record =
        simulate("--bs 1 --ctx 9 --qlen 1 --kernel " + shell_quote(made_up_kernel(kernel)) + flags);
    return join(record.notes, "").find("does not say which types") != std::string::npos;
  };
  EXPECT_TRUE(says_so("nameless", ""));
  EXPECT_FALSE(says_so("nameless", " --kv-dtype bf16"));
  EXPECT_FALSE(says_so("overreading-decode", " --kv-dtype bf16"));
}

TEST_F(Blame, ABinaryGetsTheThreadsThatItRequires) {
  // HIP has no attribute for it, so one entry of the metadata gives way to another of its length.
  using namespace std::literals;
  const std::string binary = replaced(read_file(made_up_kernel("eight-waves")),
                                      "\xb8.max_flat_workgroup_size\xcd\x02\x00"s,
                                      "\xb4.reqd_workgroup_size\x93\xcd\x02\x00\xcc\x01\x01"s);
  const std::string flags = "--bs 1 --ctx 600 --qlen 1 --kernel " + tree.write("k.co", binary);
  EXPECT_NE(simulate(flags + " --dry-run").plan.find("block (512, 1, 1)"), std::string::npos);
  EXPECT_EQ(summary(simulate(flags)), "OK");
}

TEST_F(Blame, AFaultInASecondLaunchHasThatLaunchsSymbol) {
  const std::string sound = read_file(PA_SOURCE_DIR "/kernels/descriptions/bundled.toml");
  const std::string too_wide = replaced(sound, R"("total_q * num_q_heads")", R"("total_q * 99")");
  const std::string flags = "--bs 1 --ctx 40 --kv-splits 2 --abi " + tree.write("k.toml", too_wide);
  for (const Record& record :
       {simulate(flags), repro("--device hip " + flags, environment_for(HipRuntime::fake))}) {
    EXPECT_EQ(record.label() + " " + record.kernel.symbol, "CRASH@0 pa_merge");
  }
  EXPECT_EQ(simulate("--bs 1 --ctx 40 --kv-splits 2").kernel.symbol, "pa_attention");
}

}  // namespace
}  // namespace pa::test
