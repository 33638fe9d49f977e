#include <cmath>
#include <set>

#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/sha256.hpp"
#include "tests/common/temp_dir.hpp"
#include "tests/repro/generated.hpp"

namespace pa::test {
namespace {

/// Of the inputs that release 0.1 had.
std::string digest(const Call& call) {
  std::string all;
  for (const auto& [name, tensor] : call.tensors) {
    if (name != "O" && name != "last_page_lens") all += sha256(tensor.buffer->bytes());
  }
  return sha256(bytes_of(all)).substr(0, 16);
}

float first_value(const Call& call, Side side, size_t sequence, int64_t token) {
  std::vector<float> values(call.problem.head_size);
  call.read_kv(side, call.sequences[sequence], 0, token, values);
  return values[0];
}

// A command in an old bug report must give the inputs that it gave then.
TEST(Inputs, AreTheSameBytesOnAnyMachineAndThreadCount) {
  for (const int threads : {1, 4}) {
    EXPECT_EQ(digest(Generated("--bs 8 --ctx 600 --num-blocks 512", threads).call(0)),
              "297ef53b04e78f66");
  }
}

// A dump, which the other pinned inputs are read from, leaves these bytes out.
TEST(Inputs, KeepTheBytesBetweenTheirRows) {
  const std::string flags =
      "--bs 2 --ctx 37 --num-blocks 9 --q-stride 1100 --kv-layout interleaved";
  EXPECT_EQ(digest(Generated(flags).call(1)), "2cb3563bc6d15139");
}

TEST(Inputs, QAndTheTableAreDrawnAnewAndThePoolStays) {
  Generated inputs("--bs 2 --ctx 40 --num-blocks 64");
  const Call first = inputs.call(0);
  const float key = first_value(first, Side::k, 1, 39);
  const Call second = inputs.call(1);
  EXPECT_NE(first.sequences[0].pages, second.sequences[0].pages);
  EXPECT_NE(sha256(first.tensors.at("Q").buffer->bytes()),
            sha256(second.tensors.at("Q").buffer->bytes()));
  EXPECT_EQ(first_value(first, Side::k, 1, 39), key);
}

TEST(Inputs, ATokensScaleIsItsLargestMagnitudeOverTheTypes) {
  for (const auto& [type, largest] :
       {std::pair("fp8_e4m3", 448.0F), {"fp8_e4m3fnuz", 240.0F}, {"int8", 127.0F}}) {
    Generated inputs(std::string("--bs 1 --ctx 16 --page-ids 0 --kv-layout plain --kv-dtype ") +
                     type);
    const Call call = inputs.call(0);
    std::vector<float> stored(128);
    decode(call.tensors.at("K").type(), call.tensors.at("K").at(0), stored);
    EXPECT_EQ(std::max(std::ranges::max(stored), -std::ranges::min(stored)), largest) << type;
  }
}

TEST(Inputs, ListedIdsAreDealtInOrderAndGrowThePool) {
  Generated inputs("--seq-lens 1:17,1:16 --page-ids 65536,3,9 --table-width 3 --table-pad -1");
  const Call call = inputs.call(0);
  const auto* table = reinterpret_cast<const int32_t*>(call.tensors.at("block_table").at(0));
  EXPECT_EQ(std::vector(table, table + 6), (std::vector{65536, 3, -1, 9, -1, -1}));
  EXPECT_EQ(call.tensors.at("K").shape, (Dims{65537, 1, 8, 16, 16}));
}

TEST(Inputs, EdgesLieEitherSideOfEachLimit) {
  Generated inputs("--bs 1 --ctx 160 --kv-dtype bf16 --page-ids edges");
  // A page has 2,048 elements in 4,096 bytes.
  EXPECT_EQ(inputs.call(0).sequences[0].pages,
            (std::vector<int64_t>{65535, 65536, 524287, 524288, 1048575, 1048576, 2097151, 2097152,
                                  16777215, 16777216}));
}

TEST(Inputs, PoisonStaysOutOfEverySequencesTokens) {
  // With two pages in the pool, every tail page starts out shared.
  Generated inputs(
      "--seq-lens 1:20,1:37,1:32 --num-blocks 2 --kv-dtype bf16 --poison v-tail,page0");
  for (int64_t number = 0; number < 3; ++number) {
    const Call call = inputs.call(number);
    for (size_t i = 0; i < 3; ++i) {
      const int64_t ctx = call.sequences[i].ctx;
      for (int64_t token = 0; token < round_up<int64_t>(ctx, 16); ++token) {
        EXPECT_EQ(std::isnan(first_value(call, Side::v, i, token)), token >= ctx);
        EXPECT_FALSE(std::isnan(first_value(call, Side::k, i, token)));
      }
    }
    std::vector<float> values(128);
    call.cache.read(Side::k, 0, 0, 0, values);
    EXPECT_TRUE(std::isnan(values[0]));
  }
}

TEST(Inputs, UnusedPagesAreFiniteUnlessPoisoned) {
  for (const bool poisoned : {false, true}) {
    Generated inputs(std::string("--bs 1 --ctx 16 --page-ids 70000") +
                     (poisoned ? " --poison unused-pages" : ""));
    std::vector<float> values(128);
    inputs.call(0).cache.read(Side::v, 50000, 0, 3, values);
    EXPECT_EQ(std::isnan(values[0]), poisoned);
  }
}

TEST(Inputs, ADecodeStepAppendsOneTokenAndKeepsTheRest) {
  Generated inputs("--bs 2 --ctx 15 --decode-steps 2 --num-blocks 2");
  const Call prefill = inputs.call(0);
  const float kept = first_value(prefill, Side::k, 0, 14);
  const float stale = first_value(prefill, Side::k, 0, 15);
  const Call step = inputs.call(1);
  EXPECT_EQ(step.sequences[0].pages, prefill.sequences[0].pages);
  EXPECT_EQ(first_value(step, Side::k, 0, 14), kept);
  EXPECT_NE(first_value(step, Side::k, 0, 15), stale);
  const Call last = inputs.call(2);
  std::set<int64_t> pages;
  for (const Sequence& sequence : last.sequences)
    pages.insert(sequence.pages.begin(), sequence.pages.end());
  EXPECT_EQ(pages.size(), 4U);
}

TEST(Dump, ADumpRunsAgainAndGivesTheSameOutput) {
  for (const char* flags : {"--seq-lens 3:40,0:7,1:0 --table-pad -1",
                            "--bs 2 --ctx 33 --kv-dtype fp8_e5m2 --kv-scale tensor --kv-layout "
                            "interleaved --window 9 --sinks --q-stride 1100",
                            "--bs 2 --ctx 33 --dtype fp16 --kv-dtype auto --kv-layout vllm-v0 "
                            "--non-causal-seqs 1 --alibi --soft-cap 5"}) {
    const TempDir dir;
    ASSERT_EQ(summary(simulate(fmt::format("{} --num-blocks 64 --dump {}/a", flags, dir.path()))),
              "OK");
    ASSERT_EQ(summary(simulate(fmt::format("--load {0}/a --dump {0}/b", dir.path()))), "OK");
    for (const std::string name :
         {"Q.npy", "K.npy", "V.npy", "block_table.npy", "O.npy", "reference.npy"}) {
      EXPECT_TRUE(read_file(dir / ("a/" + name)) == read_file(dir / ("b/" + name)))
          << name << " of " << flags;
    }
  }
}

TEST(Dump, AFlagCannotContradictTheFiles) {
  const TempDir dir;
  simulate("--bs 1 --ctx 16 --num-blocks 1 --window 8 --dump " + dir.path());
  EXPECT_EQ(simulate("--load " + dir.path()).resolved.at("window"), "8");
  EXPECT_EQ(shell("pa-repro --alibi --load " + dir.path()).err,
            "pa-repro: error: --alibi yes contradicts the files of --load, which have no\n");
  EXPECT_EQ(shell(fmt::format("pa-repro --load {0} --dump {0}/.", dir.path())).exit_code, 2);
}

TEST(Dump, TheHeaderIsNumpys) {
  const TempDir dir;
  const Tensor tensor = make_tensor("x", Buffer::Role::input, dense(Element::int32, {2}));
  set_indices(tensor, std::array<int64_t, 2>{1, 2});
  write_npy(dir / "x.npy", tensor);
  using namespace std::literals;
  EXPECT_EQ(read_file(dir / "x.npy"),
            "\x93NUMPY\1\0v\0{'descr': '<i4', 'fortran_order': False, 'shape': (2,), }"s +
                std::string(60, ' ') + "\n\1\0\0\0\2\0\0\0"s);
}

TEST(Dump, BadFilesAreNamedAndNaNInputsAreNoFinding) {
  const TempDir dir;
  simulate("--bs 1 --ctx 16 --kv-dtype bf16 --num-blocks 1 --dump " + dir.path());
  const std::string v = read_file(dir / "V.npy");
  dir.write("V.npy", v.substr(0, 128) + std::string(v.size() - 128, '\xff'));
  EXPECT_EQ(summary(simulate("--load " + dir.path())),
            "ERROR the inputs make the reference itself NaN at sequence 0, token 0, head 0");

  dir.write("V.npy", v.substr(0, 200));
  const auto result = shell("pa-repro --load " + dir.path());
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_EQ(result.err,
            "pa-repro: error: --load: " + dir / "V.npy" +
                ": truncated or damaged: needs 4096 bytes at offset 128, and has 200 in all\n");
}

}  // namespace
}  // namespace pa::test
