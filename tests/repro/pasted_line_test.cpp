#include "repro/intake/pasted_line.hpp"

#include <gtest/gtest.h>

#include "repro/case/command.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

/// "bs 4, ctx 100", or the message that refuses the line.
std::string fields_in(const std::string& line, const std::string& flags = "") {
  try {
    const Case typed = case_of(flags);
    const auto spell = [](const Arguments::Given& flag) { return flag.name + " " + flag.value; };
    return join(texts_of(read_pasted_line(line, typed, typed).flags, spell), ", ");
  } catch (const UsageError& error) {
    return error.what();
  }
}

void expect_lines(const std::vector<std::pair<std::string, std::string>>& rows) {
  for (const auto& [line, expected] : rows) EXPECT_EQ(fields_in(line), expected) << line;
}

TEST(PastedLine, NamesAndSeparators) {
  expect_lines({
      {"b == 4 and nhead = \"16\" / seq_len=2**10", "bs 4, ctx 1024, num-q-heads 16"},
      {"bs=4/kv-len=70_000/max_seqlen_q=2", "bs 4, ctx 70000, qlen 2"},
      {R"({"batchSize": 3, 'head_dim': 64, page_block_size: 32})",
       "bs 3, head-size 64, block-size 32"},
      {"num_heads=(16, 2), self.block_size = 64", "num-q-heads 16, num-kv-heads 2, block-size 64"},
      {"qo_heads=32 gqa_ratio=8", "num-q-heads 32, num-kv-heads 4"},
      {"B, H, S, D = 2, 12, 300, 64", "bs 2, ctx 300, num-q-heads 12, head-size 64"},
      {"it crashes, num_heads=(16, 1)", "num-q-heads 16, num-kv-heads 1"},
      {"b:2 h:8 d:64 causal:0", "bs 2, num-q-heads 8, head-size 64, causal no"},
      {"at ctx=65,536 with block_id = 70,000", "ctx 65536, page-ids 70000"},
      {"kv_len = 4 * 1024, seq_len=2", "ctx 4096, qlen 2"},
      {"Hq=Hkv=2, Sq=1", "qlen 1, num-q-heads 2, num-kv-heads 2"},
      {"--num-heads 16 --num-gqa-groups 8", "num-q-heads 16, num-kv-heads 8"},
      {"bs 3, shapes [(3, 2, 2048, 128)]", "bs 3"},
      {"window_size= bs=4 x", "bs 4"},
      {"bs=2 total_qo=8", "bs 2, qlen 4"},
  });
}

TEST(PastedLine, Prose) {
  expect_lines({
      {"It dies with a batch size of 7, 16 query heads, one KV head and head size 256.",
       "bs 7, num-q-heads 16, num-kv-heads 1, head-size 256"},
      {"**GQA: 14 Q heads, 2 KV heads**, `page-16`",
       "num-q-heads 14, num-kv-heads 2, block-size 16"},
      {"24 QO / 8 KV heads with 16k context", "ctx 16384, num-q-heads 24, num-kv-heads 8"},
      {"gqa16, B4, qlen2 on a B200", "bs 4, qlen 2, num-q-heads 16"},
      {"an 8K paged context, head dim 192/128, page 32",
       "ctx 8192, head-size 192, v-head-size 128, block-size 32"},
      {"--cache-block-size 8 --num_heads_per_rank 4, faults at page 77",
       "num-q-heads 4, block-size 8"},
      {"Llama 3 batch size 5, on 2 GPUs", "bs 5"},
      {"needs num_heads >= 16, takes one query token per wave, bs 2", "bs 2"},
      {"without MLA, and with the causal mask disabled", "mla no, causal no"},
      {"non-causal, context length 90", "ctx 90, causal no"},
  });
}

TEST(PastedLine, TypesAndChips) {
  expect_lines({
      {"bs=1 torch.float16 MI325X", "bs 1, kv-dtype fp16, dtype fp16, arch gfx942"},
      {"BF16/FP8 on gfx950:sramecc+:xnack-", "kv-dtype fp8, dtype bf16, arch gfx950"},
      {"fp8 Q/KV", "kv-dtype fp8, dtype fp8"},
      {"q bf16 kv i8", "kv-dtype int8, dtype bf16"},
      {"dtype=half, kv-cache-dtype=E4M3FNUZ", "kv-dtype fp8_e4m3fnuz, dtype fp16"},
      {"bs 2, fp8 weights, out_dtype=fp16, fp32 reference, half of the rows", "bs 2"},
      {"bs 2 with fp16 and with bf16", "bs 2"},
  });
}

TEST(PastedLine, RaggedBatchesAndWindows) {
  expect_lines({
      {"q_lens=[4,9] kv_lens=[90,200]", "seq-lens 4:90,9:200"},
      {"ctx_lens=[100,200], qlen=1, bs=2", "seq-lens 1:100,1:200"},
      {"seq_lens=[90, 200] q_len=2", "seq-lens 2:90,2:200"},
      {"only seq_lens=[(1, 213), (3, 16)] fails", "seq-lens 1:213,3:16"},
      {"try [(1, 213), (3, 16)] too", "seq-lens 1:213,3:16"},
      {"window=-1", "window 0"},
      {"window_size=(-1, -1)", "window 0"},
      {"window_size=(127, 0)", "window 128"},
      {"window_left=31", "window 32"},
  });
}

TEST(PastedLine, AFlagMeansWhatItsScriptTakesItFor) {
  expect_lines({
      {"A=1 python3 op_tests/test_pa_mtp.py -b 4 -c 300 \\\n -n 8,2 -d bf16 -kvd fp8 -blk 32",
       "bs 4, ctx 300, num-q-heads 8, num-kv-heads 2, kv-dtype fp8, dtype bf16, block-size 32"},
      {"python3 op_tests/test_mla.py -n 16,2 -k 256 -qr 32",
       "qlen 2, num-q-heads 16, head-size 288, v-head-size 256, mla yes"},
      {"python test_batch_prefill.py -c false -q 4 -k 2",
       "num-q-heads 4, num-kv-heads 2, causal no"},
      {"./tile_example_fmha_fwd -b=2 -s=64 -mask=0", "bs 2, ctx 64, qlen 64, causal no"},
      {"./tile_example_fmha_fwd -s=2 -s_k=900", "ctx 900, qlen 2"},
      {"python load.py -c 64 -n 100 -d 64 --batch-size 2", "bs 2, head-size 64"},
      {"vllm serve m --max-num-seqs 64 --quantization fp8 --block-size 32", "bs 64, block-size 32"},
  });
  EXPECT_EQ(fields_in("-n 16,2", "--mla"), "qlen 2, num-q-heads 16");
}

TEST(PastedLine, ADoubtIsRefusedUnlessAFlagSettlesIt) {
  expect_lines({
      {"bs=4 ctxx=100", "unknown field 'ctxx'; did you mean 'ctx'?"},
      {"bs=4 patch_size=14", "bs 4"},
      {"bs=four", "in 'bs=four', 'four' is not a number"},
      {"ctx=241-255", "in 'ctx=241-255', '241-255' is not a number"},
      {"ctx=100+4 bs=1", "in 'ctx=100+4', '100+4' is not a number"},
      {"kv_lens=[64] * 8", "'kv_lens' is given as a formula; write its value"},
      {"bs 2, kv_dtype=fp4", "in 'kv_dtype=fp4', 'fp4' is not a type such as bf16 or fp8"},
      {"bs=2, dtype=dtype, head_dim=self.dim_of_head", "bs 2"},
      {"-b 1 64 -c 100", "the line gives bs as 1 and 64 (choose with --bs)"},
      {"run at bs=64,128", "the line gives bs as 64 and 128 (choose with --bs)"},
      {"bs=127 passes, and bs=128 fails", "the line gives bs as 127 and 128 (choose with --bs)"},
      {"q_lens=[1,2] kv_lens=[5,6,7]", "'q_lens=[1,2]' has 2 lengths, and the other list has 3"},
      {"-b 4 -c 300,500", "the line gives ctx as 300 and 500 (choose with --ctx)"},
      {"bs=4,ctx=128,256", "the line gives ctx as 128 and 256 (choose with --ctx)"},
      {"ctx=1<<12 qlen=1", "'ctx' is given as a formula; write its value"},
      {"ctx=4096 - 1", "'ctx' is given as a formula; write its value"},
      {"bs=4 - 3 runs of 5, BLOCK_SIZE_M=64, max_num_blocks_per_seq=19", "bs 4"},
      {"bs=1 mtp=2 qlen=3", "bs 1, qlen 3"},
  });
  EXPECT_EQ(fields_in("-b 1 64 -c 100", "--bs 64"), "ctx 100");
  EXPECT_EQ(fields_in("bs=1 mtp=2", "--qlen 3"), "bs 1");
}

TEST(PastedLine, OneOfFieldsAloneCanSetAnyAsInRelease01) {
  expect_lines({
      {"bs=1 poison=k-tail,v-tail kernel=specimen:q-overread seq_lens=1:5",
       "bs 1, seq-lens 1:5, poison k-tail,v-tail, kernel specimen:q-overread"},
      {"bs=1 bs=2 ctx=65,536", "bs 2, ctx 65536"},
      {"CRASH at iter=2  bs=2 qlen=3 total_qo=6: HIP error: 700", "bs 2, qlen 3"},
      {"bs=1 placement=gard-end",
       "--placement: 'gard-end' is not one of guard-end, guard-start, plain, torch; did you mean "
       "'guard-end'?"},
  });
}

TEST(PastedLine, TheProgramSaysHowItWasRead) {
  const ProcessResult result =
      shell("pa-repro --device sim --ctx 20 'NaN at bs=1 ctx=241 gqa=16 in bf16, tp=8'");
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.err,
            "pa-repro: read the line as --bs 1 --ctx 241 --num-q-heads 16 --kv-dtype bf16 --dtype "
            "bf16\n"
            "pa-repro:   passed over 'tp=8', which can mean that the heads are shared out, which "
            "only --model does\n"
            "pa-repro:   took 'bf16' for --dtype bf16 --kv-dtype bf16\n"
            "pa-repro:   passed over 'NaN at', 'in'\n"
            "pa-repro:   the flags override --ctx 241\n"
            "pa-repro: assumed --qlen 3 --num-kv-heads 1 --head-size 128 --block-size 16\n");
  EXPECT_EQ(simulate("'[(1, 21), (3, 16)]'").c.seq_lens, (Batch{{1, 21}, {3, 16}}));
  EXPECT_EQ(simulate("'[rank0] ctx_lens=[9,20] qlen=4 [x]' --qlen 1").c.seq_lens,
            (Batch{{1, 9}, {1, 20}}));
  EXPECT_EQ(case_command(simulate("'-b 1 -c 9'").c),
            "pa-repro --bs 1 --ctx 9 --qlen 3 --kv-dtype fp8 --device sim");
}

TEST(PastedLine, ACommandIsOnlyReadAndNamesNoFile) {
  const TempDir dir;
  const std::string line = fmt::format(
      "touch {0}/a; python3 t.py $(touch {0}/b) --dump {0}/c --atol 9 --batch 1 --ctx 9",
      dir.path());
  EXPECT_EQ(case_command(simulate(shell_quote(line)).c),
            "pa-repro --bs 1 --ctx 9 --qlen 3 --kv-dtype fp8 --device sim");
  EXPECT_EQ(shell("ls -A " + shell_quote(dir.path())).out, "");
}

TEST(PastedLine, AKernelInItIsNeverPassedOverForTheBundledOne) {
  for (const char* line :
       {"'mine.co fails at bs=1'", "specimen:q-overread bs=1", "'with kernel=lib.so at bs=1'",
        "'pa-repro --kernel x --bs 1'", "'LoadKernel: decode at bs=1'", "'nothing of a shape'"})
    EXPECT_EQ(shell(std::string("pa-repro --device sim ") + line).exit_code, 2) << line;
}

}  // namespace
}  // namespace pa::test
