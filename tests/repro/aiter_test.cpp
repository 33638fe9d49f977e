// AITER's real binaries on sim: the faults that they are known to have, and no others.
#include "tests/common/aiter.hpp"

#include <algorithm>

#include "repro/binary/amd_code_object.hpp"
#include "repro/family/families.hpp"
#include "repro/source/aiter.hpp"
#include "repro/source/source.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

const std::string reported = "aff40475dd";
const std::string older_layout = "34ab196dca";
const std::string fixed = "d88a9c12e4";
const std::string bf16_decode = " --qlen 1 --kv-dtype bf16";

class Aiter : public WithAiter {
 protected:
  static std::string at(const std::string& rev) {
    return " --device sim --aiter " + shell_quote(aiter()) + " --rev " + rev + " ";
  }
  static Record run(const std::string& rev, const std::string& flags) {
    return repro(at(rev) + flags);
  }
};

TEST_F(Aiter, EveryBinaryAtHeadPassesACaseThatFits) {
  const auto paths = aiter_binaries(aiter_head);
  ASSERT_EQ(paths.size(), 107U);
  for (const std::string& path : paths) {
    EXPECT_EQ(summary(run(aiter_head, "--fit --path " + path)), "OK") << path;
    EXPECT_EQ(
        summary(run(aiter_head, "--fit --bs 3 --n-repeat 2 --sim-checks all --path b/" + path)),
        "OK")
        << path;
  }
}

TEST_F(Aiter, ThePersistentKernelsPiecesMerge) {
  for (const std::string& path : aiter_binaries(aiter_head)) {
    if (!path.ends_with("qlen32_msk1_ps.co")) continue;
    const std::string flags =
        " --seq-lens 4:3100,4:9,4:2050 --num-q-heads 16 --num-kv-heads 2 --kv-splits 3 --n-repeat "
        "2";
    EXPECT_EQ(
        summary(run(aiter_head, fmt::format("--fit --sim-checks all --path {}{}", path, flags))),
        "OK")
        << path;
  }
}

TEST_F(Aiter, NoLatentAttentionBinaryPassesForPagedAttention) {
  int latent = 0;
  for (const std::string& path : aiter_tree(aiter(), aiter_head).binaries_under("hsa")) {
    if (path.find("/mla/") == std::string::npos) continue;
    ++latent;
    for (const KernelInfo& kernel :
         read_amd_code_object(bytes_of(aiter_file(aiter_head, path))).kernels) {
      const Description* family = recognise(kernel).family;
      ASSERT_EQ(family == nullptr, path.starts_with("hsa/gfx1250")) << path;
      EXPECT_TRUE(family == nullptr || family->name.find("MLA") != std::string::npos) << path;
    }
  }
  EXPECT_GT(latent, 90);
}

TEST_F(Aiter, TheReportedBinaryReadsPastQAtAnyBatchSize) {
  for (const auto& [rev, pc] : {std::pair(reported, "0xb424"), {older_layout, "0xa7d0"}}) {
    for (const char* shape : {"--bs 128 --ctx 1024", "--bs 1 --ctx 16", "--seq-lens 4:40,3:20"}) {
      const Record record = run(rev, shape);
      EXPECT_EQ(summary(record), "CRASH@0 read past the end of Q") << rev << shape;
      EXPECT_EQ(record.fault.value_or(Fault{}).pc, pc);
    }
    EXPECT_EQ(run(rev, "--bs 1 --ctx 16 --slack 2047").label(), "CRASH@0");
    EXPECT_EQ(summary(run(rev, "--bs 1 --ctx 16 --slack 2048")), "OK");
  }
}

TEST_F(Aiter, TheFixAndTheSiblingsPass) {
  EXPECT_EQ(summary(run(fixed, "--bs 128 --ctx 1024")), "OK");
  EXPECT_EQ(summary(run(aiter_head, "--bs 2 --ctx 64")), "OK");
  for (const std::string& rev : {older_layout, reported, fixed}) {
    for (const char* flags : {"--qlen 2", "--qlen 4", "--kv-dtype bf16 --qlen 2",
                              "--kv-dtype bf16 --qlen 3", "--kv-dtype bf16 --qlen 4"}) {
      EXPECT_EQ(summary(run(rev, std::string("--bs 2 --ctx 300 ") + flags)), "OK") << rev << flags;
    }
  }
}

TEST_F(Aiter, TheAllocatorModelGivesTheReportsTable) {
  const Sweep sweep("matrices/aiter-3295.toml --ctx 128" + at(reported));
  EXPECT_EQ(sweep.findings({"bs", "qlen", "kv-dtype"}),
            std::vector<std::string>{"CRASH@1: bs 128 qlen 3 kv-dtype fp8"});
  EXPECT_EQ(sweep.count(Verdict::ok), std::ssize(sweep.records) - 1);
}

TEST_F(Aiter, AboveFourQueryTokensOnlyTheFirstIsWritten) {
  for (const std::string& rev : {older_layout, reported, aiter_head}) {
    for (int qlen = 5; qlen <= 8; ++qlen) {
      EXPECT_EQ(
          summary(run(rev, fmt::format("--bs 1 --ctx 64 --qlen {}", qlen))),
          fmt::format(
              "WRONG@0 output not written in {} of {} rows, first at sequence 0, token 1, head 0",
              8 * qlen - 8, 8 * qlen));
    }
  }
}

TEST_F(Aiter, AnOldDecodeKernelGivesZerosAtTwoGigabytes) {
  const std::string flags = "--bs 1 --ctx 1 --num-kv-heads 8" + bf16_decode + " --page-ids ";
  const Record record = run(older_layout, flags + "65536");
  EXPECT_TRUE(summary(record).starts_with("WRONG@0 all zeros at sequence 0")) << summary(record);
  EXPECT_TRUE(join(record.notes, "").starts_with("likely cause: loads from K fell outside"));
  EXPECT_EQ(summary(run(older_layout, flags + "65535")), "OK");
  EXPECT_EQ(summary(run(aiter_head, flags + "65535")), "OK");
  EXPECT_EQ(summary(run(aiter_head, flags + "65536")), "OK");
}

TEST_F(Aiter, DecodeIsWrongInOneWindowOfContexts) {
  const Sweep sweep("--bs 1 --ctx 1..800 --n-repeat 1" + bf16_decode + at(aiter_head));
  std::vector<std::string> expected;
  for (int ctx = 241; ctx <= 255; ++ctx) expected.push_back(fmt::format("WRONG@0: ctx {}", ctx));
  EXPECT_EQ(sweep.findings({"ctx"}), expected);
  EXPECT_EQ(sweep.count(Verdict::ok), 785);
}

TEST_F(Aiter, DecodeLeaksUnusedSlotsOnlyWhenTheyArePoisoned) {
  for (const auto& [ctx, poison] : {std::pair("37", "v-tail"), {"48", "page0"}}) {
    const std::string flags = fmt::format("--bs 2 --ctx {}{}", ctx, bf16_decode);
    EXPECT_EQ(summary(run(aiter_head, flags)), "OK");
    EXPECT_EQ(run(aiter_head, flags + " --poison " + poison).mismatch.value_or(Mismatch{}).kind,
              Mismatch::Kind::nan);
  }
}

TEST_F(Aiter, UnsetRegistersReachTheOutputOfTheWideKernels) {
  for (const char* qlen : {"1", "3", "4"}) {
    const std::string flags = fmt::format(
        "--path pa_bf16_pertokenFp8_gqa16_1tg_4w_mtp_msk1.co --num-q-heads 16 --bs 4 --ctx 64 "
        "--n-repeat 20 --qlen {}",
        qlen);
    EXPECT_EQ(summary(run(aiter_head, flags)), "OK");
    EXPECT_EQ(run(aiter_head, flags + " --poison registers").verdict, Verdict::wrong) << qlen;
  }
}

TEST_F(Aiter, TheEdgesFindTheKnownFaults) {
  const auto finds = [](const std::vector<std::string>& findings, const char* one) {
    return std::ranges::count(findings, one) > 0;
  };
  const Sweep old("matrices/edges.toml" + at(older_layout));
  EXPECT_TRUE(finds(old.findings({"qlen", "kv-dtype"}), "CRASH@0: qlen 3 kv-dtype fp8"));
  EXPECT_TRUE(finds(old.findings({"page-ids", "qlen", "kv-dtype"}),
                    "WRONG@0: page-ids edges qlen 1 kv-dtype auto"));
  const Sweep head("matrices/edges.toml" + at(aiter_head));
  EXPECT_TRUE(finds(head.findings({"ctx", "qlen"}), "WRONG@0: ctx 247 qlen 1"));
  EXPECT_EQ(old.count(Verdict::error) + head.count(Verdict::error), 0);
}

TEST_F(Aiter, EachCallGetsTheBinaryThatAiterWouldChoose) {
  const Record record =
      run(aiter_head, "--bs 1 --ctx 239 --qlen 2 --kv-dtype bf16 --decode-steps 3");
  EXPECT_EQ(record.label() + " " + record.kernel.name, "WRONG@2 pa_bf16_noquant_gqa8_1tg_4w.co");
  EXPECT_EQ(summary(run(aiter_head, "--causal no --replay 2:64:1,2:64:3,1:9:1")), "OK");
  EXPECT_EQ(summary(run(aiter_head,
                        "--arch gfx942 --num-q-heads 10 --block-size 1024 --num-blocks 4 --replay "
                        "2:64:2,2:64:3")),
            "OK");
}

TEST_F(Aiter, ACaseOutsideABinarysLimitsIsSkipped) {
  const std::string path = "--path pa_bf16_noquant_gqa8_1tg_4w.co ";
  EXPECT_EQ(summary(run(aiter_head, path + "--qlen 1")),
            "SKIP the kernel takes --kv-dtype bf16, not fp8_e4m3");
  EXPECT_EQ(summary(run(aiter_head, path + "--num-q-heads 9" + bf16_decode)),
            "SKIP the kernel needs gqa <= 8, and gqa is 9");
  EXPECT_EQ(summary(run(aiter_head, "--window 8")), "SKIP the kernel does not support --window");
}

TEST_F(Aiter, RaggedQueriesMakeTheKernelsOfOneLengthWritePastO) {
  for (const std::string kernel : {"--path pa_bf16_pertokenFp8_gqa16_1tg_4w_qlen32_msk1_ps.co",
                                   "--arch gfx942 --num-q-heads 10"}) {
    const std::string flags = kernel + " --block-size 1024 --seq-lens 4:100,2:100,3:100";
    EXPECT_EQ(summary(run(aiter_head, flags)), "CRASH@0 read past the end of Q");
    EXPECT_EQ(summary(run(aiter_head, flags + " --guard O")), "CRASH@0 write past the end of O");
  }
}

TEST_F(Aiter, ATableCanGiveAKernelAnotherPageSize) {
  EXPECT_EQ(summary(run("refs/pull/3472/head", "--block-size 32 --qlen 1 --num-q-heads 6")), "OK");
}

TEST_F(Aiter, AnEarlyBinaryIsFoundWhereItThenWasAndTrusted) {
  const Record record =
      run("e0d7c6c79e^", "--arch gfx942 --path pa_a16w16_b16.co --bs 2 --ctx 300" + bf16_decode);
  EXPECT_EQ(summary(record) + " " + record.kernel.symbol, "OK pa_kernel_func");
  EXPECT_EQ(record.notes,
            std::vector<std::string>{
                "the symbol does not give the kernel's limits, so the flags were trusted"});
}

}  // namespace
}  // namespace pa::test
