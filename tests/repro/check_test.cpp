#include <cmath>
#include <set>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "repro/case/spelling.hpp"
#include "repro/check/compare.hpp"
#include "repro/check/sample.hpp"
#include "repro/check/scan.hpp"
#include "support/files.hpp"
#include "tests/repro/generated.hpp"

namespace pa::test {
namespace {

std::vector<float> reference_of(const Call& call, const char* output = "O") {
  const Tensor tensor = reference_outputs(call, 1).at(output);
  std::vector<float> values(element_count(tensor.shape));
  decode(Element::fp32, tensor.at(0), values);
  return values;
}

/// The reason that this output is wrong, or "OK".
std::string judged(const Call& call, const std::vector<float>& output) {
  encode(call.tensors.at("O").type(), output, call.tensors.at("O").at(0));
  const auto wrong = judge_output(call, call.problem.check, 1).failure;
  return wrong ? name_of(wrong->mismatch->kind) + ": " + wrong->reason : "OK";
}

TEST(Reference, MatchesPyTorchInFloat64) {
  const auto cases =
      nlohmann::json::parse(read_file(PA_SOURCE_DIR "/tests/repro/golden/golden.json"));
  ASSERT_EQ(cases.size(), 19U);
  for (const auto& golden : cases) {
    Generated inputs(golden["flags"]);
    const Call call = inputs.call(0);
    for (const auto& [key, output] : {std::pair("output", "O"), {"log_sum_exp", "log_sum_exp"}}) {
      if (!call.tensors.contains(output)) continue;
      const auto values = reference_of(call, output);
      ASSERT_EQ(values.size(), golden.at(key).size());
      for (size_t i = 0; i < values.size(); ++i) {
        const double expected = golden[key][i];
        ASSERT_NEAR(values[i], expected, 2e-6 + 1e-5 * std::abs(expected))
            << golden["flags"] << ": " << output << " at " << i;
      }
    }
  }
}

TEST(Reference, AQueryOfOnesPicksTheUpperHalf) {
  Generated inputs(
      "--inputs halves --seq-lens 1:64 --block-size 64 --head-size 64 --num-q-heads 1 --kv-dtype "
      "bf16");
  for (const float value : reference_of(inputs.call(0))) EXPECT_NEAR(value, 1, 1e-6);
}

TEST(Check, ZerosFailAtAnyContextInAnyType) {
  for (const char* type : {"bf16", "int8", "fp8", "fp8_e5m2"}) {
    for (const char* shape :
         {"--ctx 1", "--ctx 65536 --inputs uniform", "--ctx 300 --sinks --soft-cap 100"}) {
      Generated inputs(fmt::format("--bs 1 --qlen 1 --head-size 32 --kv-dtype {} {}", type, shape));
      const Call call = inputs.call(0);
      EXPECT_EQ(judged(call, reference_of(call)), "OK") << type << shape;
      EXPECT_TRUE(
          judged(call, std::vector<float>(256)).starts_with("values: all zeros at sequence 0"))
          << type << shape;
    }
  }
}

TEST(Check, NamesTheOneRowThatIsWrong) {
  Generated inputs("--seq-lens 40:40,2:9,1:0 --head-size 16 --kv-dtype bf16");
  const Call call = inputs.call(0);
  auto output = reference_of(call);
  output.back() = NAN;  // In the sequence with no context, which is not judged.
  EXPECT_EQ(judged(call, output), "OK");

  const size_t row = (41 * 8 + 5) * 16;
  output[row] += 1;
  EXPECT_TRUE(
      judged(call, output)
          .starts_with("values: wrong values at sequence 1, token 1, head 5: relative error"));
  output[row] = INFINITY;
  EXPECT_EQ(judged(call, output),
            "nan: NaN or infinity in 1 of 336 rows, first at sequence 1, token 1, head 5");
  mark_unwritten(call.tensors.at("O"));
  EXPECT_EQ(judge_output(call, call.problem.check, 1).failure->reason,
            "output not written in 336 of 336 rows, first at sequence 0, token 0, head 0");
}

TEST(Check, AnErrorInEveryRowFailsBeforeOneInASingleRowWould) {
  Generated inputs("--bs 1 --ctx 64 --inputs uniform");
  const Call call = inputs.call(0);
  auto output = reference_of(call);
  for (size_t i = 0; i < 128; ++i) output[i] *= 1.08F;
  EXPECT_EQ(judged(call, output), "OK");
  for (size_t i = 128; i < output.size(); ++i) output[i] *= 1.08F;
  EXPECT_TRUE(judged(call, output).ends_with("limit 0.06"));
}

TEST(Check, TheLogSumExpIsAnOutputLikeO) {
  Generated inputs("--seq-lens 1:9,2:30 --head-size 16 --lse");
  const Call call = inputs.call(0);
  const auto output = reference_of(call);
  EXPECT_EQ(
      judged(call, output),
      "unwritten: log-sum-exp not written in 24 of 24 rows, first at sequence 0, token 0, head 0");
  auto log_sums = reference_of(call, "log_sum_exp");
  const auto judged_with = [&](float change) {
    log_sums[21] += change;
    encode(Element::fp32, log_sums, call.tensors.at("log_sum_exp").at(0));
    return judged(call, output);
  };
  EXPECT_EQ(judged_with(5e-5F), "OK");
  EXPECT_TRUE(
      judged_with(1e-4F).starts_with("values: wrong log-sum-exp at sequence 1, token 1, head 5"));
  EXPECT_TRUE(judged_with(INFINITY).starts_with("nan: log-sum-exp of NaN or infinity in 1 of 24"));
}

TEST(Check, AtolAndRtolReplaceTheLimits) {
  Generated inputs("--bs 1 --ctx 1024 --qlen 1 --inputs uniform --atol 0.2 --rtol 0.1");
  const Call call = inputs.call(0);
  std::vector<float> output(1024);
  EXPECT_EQ(judged(call, output), "OK");  // vLLM's rule for fp8 passes an output of zeros.
  output[130] = 0.5;
  EXPECT_TRUE(
      judged(call, output)
          .starts_with("values: wrong values at sequence 0, token 0, head 1: absolute error"));
}

TEST(Check, EqualInputsMustGiveEqualBits) {
  Generated inputs("--bs 2 --ctx 16 --same-inputs");
  const Call call = inputs.call(1);
  judged(call, reference_of(call));
  const auto output = call.tensors.at("O").buffer->bytes();
  Bytes earlier(output.begin(), output.end());
  EXPECT_FALSE(compare_bits(call, "O", earlier));
  earlier.back() ^= std::byte{1};
  EXPECT_EQ(compare_bits(call, "O", earlier)->reason,
            "equal inputs gave other bits than on call 0 in 1 of 48 rows, first at sequence 1, "
            "token 2, head 7");
}

TEST(Sample, HoldsBothEndsAndMovesBetweenCalls) {
  Generated inputs("--bs 128 --ctx 1024 --num-blocks 4");
  std::set<int64_t> seen;
  for (int64_t number = 0; number < 5; ++number) {
    const auto groups = sampled_rows(inputs.call(number));
    EXPECT_EQ(groups.front().sequence, 0);
    EXPECT_EQ(groups.back().sequence, 127);
    for (const RowGroup& group : groups) seen.insert(group.sequence);
  }
  EXPECT_GT(seen.size(), 4U);
  EXPECT_LT(seen.size(), 64U);
}

}  // namespace
}  // namespace pa::test
