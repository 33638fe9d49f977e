// What AITER's binaries need of pa-repro, shown on kernels of our own: the choice of a binary for
// each call, limits by symbol, arguments by name and by offset, work lists and their merge.
#include "tests/common/made_up_aiter.hpp"

#include <filesystem>

#include <gtest/gtest.h>

#include "support/bytes.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "tests/repro/hip_harness.hpp"

namespace pa::test {
namespace {

const std::string short_bf16 = " --bs 2 --ctx 20 --kv-dtype bf16 --n-repeat 1 ";

class MadeUp : public testing::Test {
 protected:
  Record run(const std::string& flags) const { return repro(tree.flags() + flags); }

  /// The verdict, and the binary that it is about.
  std::string outcome(const std::string& flags) const {
    const Record record = run(flags);
    return summary(record) + " in " + record.kernel.name;
  }

  MadeUpAiter tree;
};

TEST_F(MadeUp, TheTableChoosesByQueryLengthMaskAndChip) {
  EXPECT_EQ(outcome(short_bf16 + "--qlen 1"), "OK in decode.co");
  EXPECT_EQ(outcome(short_bf16 + "--qlen 3 --num-q-heads 10 --num-kv-heads 2"), "OK in masked.co");
  EXPECT_EQ(outcome(short_bf16 + "--qlen 3 --causal no"), "OK in unmasked.co");
  const std::string two = "--bs 2 --ctx 9 --qlen 2 --num-q-heads 10 --block-size 1024 --n-repeat 1";
  EXPECT_EQ(outcome(two + " --arch gfx942"), "OK in two-tokens.co");
  EXPECT_EQ(summary(run(two)),
            "SKIP AITER has no kernel for Q in bf16, KV in fp8, GQA 10, qlen 2 and pages of 1024");
}

TEST_F(MadeUp, EachCallGetsItsOwnBinary) {
  const std::string steps = "--bs 2 --ctx 15 --qlen 2 --kv-dtype bf16 --decode-steps 2";
  const std::string replay = "--kv-dtype bf16 --replay 2:9:3,1:20:1,1:5:2";
  EXPECT_EQ(outcome(steps), "OK in decode.co");
  EXPECT_EQ(outcome(replay), "OK in masked.co");
  EXPECT_EQ(outcome(replay + " --causal no"), "OK in unmasked.co");
  EXPECT_EQ(outcome(replay + ",1:5:2 --first-call 1"), "OK in masked.co");
  tree.place("overreading-decode", "hsa/gfx950/pa/decode.co");
  for (const std::string& flags : {steps, replay}) {
    const Record record = run(flags);
    EXPECT_EQ(summary(record), "CRASH@1 read past the end of Q");
    EXPECT_EQ(record.kernel.name + " " + record.kernel.symbol,
              "decode.co pa_bf16_noquant_gqa8_1tg_4wE");
    EXPECT_EQ(record.kernel.sha256,
              sha256(bytes_of(read_file(made_up_kernel("overreading-decode")))));
  }
}

TEST_F(MadeUp, AGpuTakesTheBinariesInTurn) {
  const Record record =
      repro(tree.flags() + "--device hip --kv-dtype bf16 --replay 2:9:3,1:20:1,1:5:2",
            environment_for(HipRuntime::fake));
  EXPECT_EQ(summary(record) + " on " + record.device.name, "OK on a fake GPU");
}

TEST_F(MadeUp, AFaultComesBeforeALaterCallThatNoKernelTakes) {
  const std::string flags = "--arch gfx942 --num-q-heads 10 --block-size 1024 --replay 1:9:2,1:9:3";
  EXPECT_TRUE(summary(run(flags)).starts_with("SKIP AITER has no kernel for"));
  EXPECT_EQ(run(flags + " --atol 1e-9").label(), "WRONG@0");
  const std::string too_wide = "--path persistent.co --replay 1:9:4,1:9:5";
  EXPECT_EQ(run(too_wide).verdict, Verdict::skip);
  EXPECT_EQ(run(too_wide + " --atol 1e-9").label(), "WRONG@0");
}

TEST_F(MadeUp, TheSymbolGivesTheLimits) {
  for (const auto& [flags, reason] : std::initializer_list<std::pair<const char*, const char*>>{
           {"decode.co --qlen 1", "the kernel takes --kv-dtype bf16, not fp8_e4m3"},
           {"decode.co --kv-dtype auto --dtype fp16", "the kernel takes --dtype bf16, not fp16"},
           {"decode.co --kv-dtype bf16",
            "the kernel does not support more than one query token in a sequence"},
           {"masked.co --kv-dtype bf16 --num-q-heads 9", "the kernel needs gqa <= 8, and gqa is 9"},
           {"masked.co --kv-dtype bf16 --causal no", "the kernel takes --causal yes, not no"},
           {"persistent.co --block-size 32",
            "the kernel needs block_size == 16, and block_size is 32"},
           {"persistent-page-scales.co --block-size 32 --kv-scale token",
            "the kernel takes --kv-scale page, not token"}}) {
    EXPECT_EQ(summary(run(std::string("--bs 1 --ctx 9 --path ") + flags)),
              std::string("SKIP ") + reason);
  }
  EXPECT_EQ(run(short_bf16 + "--path unmasked.co").resolved.at("causal"), "no");
}

TEST_F(MadeUp, AFileIsFoundWhereItsRevisionKeptIt) {
  tree.place("nameless", "hsa/early.co", "gfx942");
  const std::string first = tree.commit();
  std::filesystem::remove(tree / "hsa/early.co");
  tree.place("overreading-decode", "hsa/gfx942/early.co", "gfx942");
  const std::string second = tree.commit();
  const std::string flags = short_bf16 + "--qlen 1 --arch gfx942 --path early.co --rev ";
  const Record record = run(flags + first);
  EXPECT_EQ(summary(record) + " " + record.kernel.commit, "OK " + first);
  EXPECT_EQ(run(flags + second).label(), "CRASH@0");
}

TEST_F(MadeUp, APersistentKernelGetsWorkListsAndItsPiecesAreMerged) {
  const std::string batch =
      " --seq-lens 2:70,2:3,2:33 --num-q-heads 4 --num-kv-heads 2 --n-repeat 1 --check full";
  for (const char* splits : {" --kv-splits 1", " --kv-splits 3"}) {
    EXPECT_EQ(summary(run("--arch gfx942 --path persistent.co" + batch + splits)), "OK");
    EXPECT_EQ(summary(run("--path persistent-page-scales.co --block-size 32" + batch + splits)),
              "OK");
  }
}

TEST_F(MadeUp, APersistentKernelsArgumentsGoByOffset) {
  EXPECT_EQ(run("--path persistent.co --seq-lens 2:70,2:3 --num-q-heads 4 --num-kv-heads 2 "
                "--num-blocks 8 --kv-splits 3 --dry-run")
                .plan,
            R"plan(PA_BLK16_32mx1_PSE
  grid (256, 1, 1), block (256, 1, 1), 0 bytes of dynamic shared memory
      0  0x0        O  bf16 (4, 4, 128), strides (512, 128, 1)
     16  0x10       Q  bf16 (4, 4, 128), strides (512, 128, 1)
     32  0x20       K  fp8_e4m3 (8, 2, 8, 16, 16), strides (4096, 2048, 256, 16, 1)
     48  0x30       V  fp8_e4m3 (8, 2, 1, 128, 16), strides (4096, 2048, 2048, 16, 1)
     64  0x40       kv_indices  int32 (6,), strides (1,)
     80  0x50       context_lens  int32 (2,), strides (1,)
     96  0x60       k_scale  fp32 (8, 2, 16), strides (32, 16, 1)
    112  0x70       v_scale  fp32 (8, 2, 16), strides (32, 16, 1)
    128  0x80       f32 0.127517431  (log2e / sqrt(head_size))
    144  0x90       u32 2  (num_kv_heads)
    160  0xa0       u32 1024  (Q.stride0 * Q.itemsize)
    176  0xb0       u32 4096  (K.stride0 * K.itemsize)
    192  0xc0       u32 2048  (K.stride1 * K.itemsize)
    208  0xd0       u32 1  (max(qlen - 1, 0))
    224  0xe0       u32 2  (gqa)
    240  0xf0       qo_indptr  int32 (3,), strides (1,)
    256  0x100      kv_indptr  int32 (3,), strides (1,)
    272  0x110      work_indptr  int32 (257,), strides (1,)
    288  0x120      work_info  int32 (8, 8), strides (8, 1)
    304  0x130      split_out  fp32 (6, 4, 128), strides (512, 128, 1)
    320  0x140      split_log_sum  fp32 (6, 4, 1), strides (4, 1, 1)
    336  0x150      u32 64  (k_scale.stride1 * k_scale.itemsize)
    352  0x160      u32 128  (k_scale.stride0 * k_scale.itemsize)
)plan");
}

TEST_F(MadeUp, ADescriptionOfTheFirstReleaseStillGetsWorkLists) {
  const std::string flags =
      " --abi tests/repro/released/persistent.toml --seq-lens 2:70,2:3,2:33 "
      "--num-q-heads 2 --n-repeat 1 --kv-splits 3";
  const Record record = simulate("--kernel " + shell_quote(made_up_kernel("persistent")) + flags);
  EXPECT_EQ(summary(record), "OK");
  EXPECT_EQ(join(record.tensors, " "),
            "K O Q V context_lens k_scale kv_indices kv_indptr qo_indptr split_log_sum split_out "
            "v_scale work_indptr work_info");
}

}  // namespace
}  // namespace pa::test
