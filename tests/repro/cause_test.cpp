// What is said of a wrong output: on the specimens, and on outputs with one mistake made by hand.
#include "repro/diagnosis/cause.hpp"

#include <cmath>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "repro/check/compare.hpp"
#include "repro/check/reference.hpp"
#include "repro/check/scan.hpp"
#include "repro/tensors/random.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"
#include "tests/repro/generated.hpp"

namespace pa::test {
namespace {

/// "KIND FIRST..LAST: TEXT", or "none".
std::string cause_text(const std::optional<Cause>& cause) {
  if (!cause) return "none";
  const std::string tokens =
      cause->tokens ? fmt::format(" {}..{}", cause->tokens->front(), cause->tokens->back()) : "";
  return fmt::format("{}{}: {}", cause->kind, tokens, cause->text);
}

struct Diagnosed {
  std::string flags;
  std::string cause;  ///< A pattern for all of cause_text().
};

const std::string off_by_one = "extra-tokens ([0-9]+)..\\1: the causal mask is off by 1: .*";
const std::string too_far_back = "extra-tokens ([0-9]+)..\\1: the window is off by 1: .*";

const std::vector<Diagnosed> diagnosed{
    {"causal-off-by-one --ctx 1024",
     "extra-tokens 1022..1022: the causal mask is off by 1: token 1022, after the query, gets "
     "weight"},
    {"causal-off-by-one --ctx 40 --qlen 30 --kv-dtype bf16 --inputs normal", off_by_one},
    {"causal-off-by-one --ctx 300 --lse --inputs uniform", off_by_one},
    {"causal-off-by-one --ctx 70 --sinks --alibi --kv-splits 2 --poison all", off_by_one},
    {"causal-off-by-one --ctx 40 --qlen 2",
     "extra-tokens 39..39: the causal mask is missing or off by 1: .*"},
    {"missing-mask --mla --ctx 40 --dtype fp8", "no-mask 3[89]..39: there is no causal mask: .*"},
    {"missing-mask --ctx 90 --qlen 20 --num-q-heads 1",
     "no-mask [0-9]+..89: there is no causal .*"},
    {"missing-mask --bs 1 --ctx 703 --seed 460 --kv-dtype int8 --dtype fp16 --num-q-heads 1 "
     "--block-size 7",
     "(no-mask|extra-tokens .* is missing or off by 1).*"},
    {"window-off-by-one --ctx 1024 --window 256", too_far_back},
    {"window-off-by-one --ctx 50 --qlen 1 --window 7 --kv-dtype int8", too_far_back},
    {"window-off-by-one --ctx 50 --qlen 20 --window 7 --causal no",
     "extra-tokens.*: the window is off by 1: .*"},
    {"unmasked-tail --ctx 37 --poison v-tail", "tail-leak 37..47: the poison in tokens 37 to 47.*"},
    {"unmasked-tail --ctx 5 --block-size 7 --poison all", "tail-leak 5..6: .*"},
    {"ignored-soft-cap --ctx 1024 --soft-cap 50", "wrong-logits: the soft cap is ignored"},
    {"wrong-lse --mla --ctx 40 --lse", "constant-factor: the log-sum-exp is in base 2.*"},
    {"wrong-lse --ctx 3 --qlen 1 --num-q-heads 1 --lse --poison garbage", ".*in base 2.*"},
    // No guess is these mistakes.
    {"missed-rescale --ctx 1024", "none"},
    {"missed-rescale --ctx 33 --qlen 1 --num-q-heads 1 --inputs last", "none"},
    {"missing-barrier --ctx 64", "none"},
    {"missing-barrier --ctx 71 --qlen 1 --num-q-heads 1 --head-size 16 --inputs last --seed 995",
     "none"},
    {"missing-barrier --bs 3 --ctx 9 --qlen 7 --seed 825 --kv-dtype fp8_e5m2 --causal no", "none"},
    {"q-underread --ctx 2 --qlen 1 --seed 1109 --kv-dtype auto --dtype fp8 --inputs uniform "
     "--num-q-heads 16 --head-size 256 --guard none",
     "none"},
    {"missing-wait --ctx 64 --schedule late", "none"},
    {"dirty-scratch --ctx 17 --kv-splits 2 --poison scratch,v-tail", "none"},
    {"workgroup-race --seq-lens 0:40,2:16", "none"},
    {"unwritten-rows --ctx 16", "none"},
    {"q-underread --ctx 16 --guard none", "none"},
    // A row of equal values fits too many guesses.
    {"causal-off-by-one --ctx 10 --inputs halves", "none"},
};

class SpecimenCause : public testing::TestWithParam<size_t> {};

TEST_P(SpecimenCause, IsTheRightOneOrNone) {
  const Diagnosed& row = diagnosed[GetParam()];
  const Record record = simulate("--bs 2 --kernel specimen:" + row.flags);
  ASSERT_EQ(record.verdict, Verdict::wrong) << row.flags;
  const std::string found = cause_text(record.mismatch.value_or(Mismatch()).cause);
  EXPECT_TRUE(regex_matches("^" + row.cause + "$", found)) << row.flags << "\n" << found;
}

INSTANTIATE_TEST_SUITE_P(Each, SpecimenCause, testing::Range<size_t>(0, diagnosed.size()));

using MakeRow = std::function<std::vector<float>(const Call&, const RowId&)>;

/// The cause that is found when each row of the output is what `make` gives, with some noise.
std::string cause_of(const std::string& flags, const MakeRow& make, float noise = 0) {
  Generated inputs(flags);
  const Call call = inputs.call(0);
  const Tensor& output = call.tensors.at("O");
  for (const RowId& row : judged_rows(call)) {
    std::vector<float> values = make(call, row);
    std::vector<float> factors(values.size());
    Random(1, Stream::q)[row.sequence][row.token][row.head].fill_normal(factors);
    for (size_t d = 0; d < values.size(); ++d) values[d] *= 1 + noise * factors[d];
    encode(output.type(), values,
           row_of(output, call.sequences[row.sequence], row.token, row.head));
  }
  const std::optional<Failure> failure = judge_output(call, CheckLevel::full, 1).failure;
  return failure ? cause_text(find_cause(call, row_in(*failure->mismatch))) : "OK";
}

std::vector<float> right_row(const Call& call, const RowId& row) {
  return reference_row(call, row).values;
}

struct Weighted {
  TokenSpan keys;
  double factor = 1;
};

/// Each span counts for its factor times what its logits give. They end where the row's mask does,
/// but for one past the context.
MakeRow attending(const std::vector<Weighted>& spans) {
  return [=](const Call& call, const RowId& row) {
    const Sequence& sequence = call.sequences[row.sequence];
    std::vector<float> total(call.problem.v_size());
    double sum = 0;
    for (Weighted span : spans) {
      if (span.keys.begin < sequence.ctx)
        span.keys.end = std::min(span.keys.end, sequence.visible(row.token, 0).end);
      const ReferenceRow part =
          reference_rows(call,
                         {row.sequence, row.head / call.problem.gqa(), {row.token}, {row.head}},
                         span.keys)
              .front();
      const double weight = span.factor * std::exp(part.log_sum_exp);
      sum += weight;
      for (size_t d = 0; d < total.size(); ++d)
        total[d] += static_cast<float>(weight * part.values[d]);
    }
    multiply(total, static_cast<float>(1 / sum));
    return total;
  };
}

MakeRow with_call_changed(const std::function<void(Call&)>& change) {
  return [=](const Call& call, const RowId& row) {
    Call changed = call;
    change(changed);
    return right_row(changed, row);
  };
}

const std::string bf16_decode = "--bs 2 --qlen 1 --kv-dtype bf16 --ctx ";
/// As large as that of a kernel which requantises its probabilities.
constexpr float fp8_noise = 0.035F;

TEST(Cause, TokensPastTheContextWithAnyWeight) {
  const std::string tail = "extra-tokens 241..255: tokens 241 to 255, past the context, get weight";
  EXPECT_EQ(cause_of(bf16_decode + "241", attending({{{0, 241}}, {{241, 256}}})), tail);
  EXPECT_EQ(cause_of(bf16_decode + "241", attending({{{0, 241}}, {{241, 256}, 0.5}})), tail);
  EXPECT_EQ(cause_of("--bs 1 --ctx 241", attending({{{0, 241}}, {{241, 256}, 0.5}}), fp8_noise),
            tail);
  EXPECT_EQ(cause_of(bf16_decode + "241", attending({{{0, 241}}, {{241, 244}}})),
            "extra-tokens 241..243: tokens 241 to 243, past the context, get weight");
}

TEST(Cause, LostTokensAreFoundToTheToken) {
  EXPECT_EQ(cause_of(bf16_decode + "3000", attending({{{0, 1203}}, {{1517, 3000}}})),
            "lost-tokens 1203..1516: tokens 1203 to 1516 get no weight");
  EXPECT_EQ(cause_of(bf16_decode + "300", attending({{{0, 299}}})),
            "lost-tokens 299..299: the end is off by 1: token 299 gets no weight");
  EXPECT_EQ(cause_of("--bs 1 --ctx 1024 --kv-splits 4", attending({{{0, 512}}, {{768, 1024}}}),
                     fp8_noise),
            "lost-split 512..767: one split is lost: tokens 512 to 767 get no weight");
}

TEST(Cause, AConstantFactor) {
  const auto scaled = [](const Call& call, const RowId& row) {
    std::vector<float> values = right_row(call, row);
    multiply(values, 0.5F);
    return values;
  };
  EXPECT_EQ(cause_of(bf16_decode + "90", scaled),
            "constant-factor: the output is 0.5 times what it should be");
  EXPECT_EQ(cause_of(bf16_decode + "90 --num-kv-heads 8", scaled),
            "constant-factor: the output is 0.5 times what it should be");
  EXPECT_EQ(cause_of(bf16_decode + "90 --num-q-heads 1", scaled), "none");
}

TEST(Cause, AnotherRowOrPage) {
  const auto swapped = [](const Call& call, RowId row) {
    row.sequence = 1 - row.sequence;
    return right_row(call, row);
  };
  EXPECT_TRUE(regex_matches("^other-row: the row holds what belongs at sequence 1, token 0, head",
                            cause_of(bf16_decode + "90", swapped)));
  EXPECT_EQ(cause_of(bf16_decode + "90", with_call_changed([](Call& it) {
                       it.sequences[0].pages = it.sequences[1].pages;
                     })),
            "other-pages: K and V come from the pages of sequence 1");
  EXPECT_EQ(cause_of(bf16_decode + "90 --page-ids sequential", with_call_changed([](Call& it) {
                       it.sequences[0].pages[3] = it.sequences[0].pages[2];
                     })),
            "other-pages 48..63: tokens 48 to 63 are read from page 2 (entry 2 of sequence 0), not "
            "from page 3");
  EXPECT_EQ(cause_of(bf16_decode + "90 --page-ids sequential",
                     with_call_changed([](Call& it) { it.sequences[0].pages[3] = 5000; })),
            "zeros 48..63: the K and V of tokens 48 to 63 are read as zeros");
}

TEST(Cause, APeakedRowAloneIsNoEvidenceOfOtherTokens) {
  const MakeRow first_twice = attending({{{0, 300}}, {{0, 1}}});
  for (const char* flags :
       {"--num-q-heads 4 --num-kv-heads 4", "--inputs first", "--num-q-heads 1"})
    EXPECT_FALSE(
        cause_of(fmt::format("{}300 {}", bf16_decode, flags), first_twice).starts_with("other"))
        << flags;
  EXPECT_EQ(cause_of(bf16_decode + "300 --inputs first", attending({{{0, 1}, 1e6}, {{1, 300}}})),
            "none");
}

TEST(Cause, ALossThatMovesWithTheQueryAndATailOfZeros) {
  const auto short_by_nine = [](const Call& call, const RowId& row) {
    const int64_t end = call.sequences[row.sequence].visible(row.token, 0).end;
    return attending({{{0, end - 9}}})(call, row);
  };
  EXPECT_TRUE(regex_matches("^lost-tokens (289..297|290..298|291..299): ",
                            cause_of("--bs 1 --ctx 300 --kv-dtype bf16", short_by_nine)));
  const auto padded_to_a_tile = [](const Call& call, const RowId& row) {
    ReferenceRow right = reference_row(call, row);
    multiply(right.values, static_cast<float>(1 / (1 + 38 * std::exp(-right.log_sum_exp))));
    return right.values;
  };
  EXPECT_EQ(cause_of(bf16_decode + "90", padded_to_a_tile),
            "extra-tokens 90..127: tokens 90 to 127, past the context, get weight, with a K and a "
            "V of zeros");
}

TEST(Cause, NoiseThatOnlyJustFailsHasNone) {
  for (const float noise : {0.065F, 0.08F, 0.15F, 1.0F})
    EXPECT_EQ(cause_of("--bs 1 --ctx 241 --inputs uniform", right_row, noise), "none") << noise;
}

TEST(WrongRows, AreCountedPlacedAndShownByOneElement) {
  const Mismatch found = simulate("--kernel specimen:causal-off-by-one --bs 2 --ctx 1024")
                             .mismatch.value_or(Mismatch());
  EXPECT_EQ(found.rows_wrong, 4);
  EXPECT_EQ(found.rows_compared, 48);
  EXPECT_EQ(found.pattern,
            "every sequence; tokens 0 and 1; heads 0 to 2; each probes the first that its mask "
            "should hide");
  EXPECT_EQ(found.probe, "KV token 1022, the first that its mask should hide");

  Generated inputs("--bs 2 --ctx 1024");
  const Call call = inputs.call(0);
  const auto element = static_cast<size_t>(found.element.value_or(0));
  const ReferenceRow one_too_many = reference_rows(call, {0, 0, {0}, {2}}, TokenSpan{0, 1023})[0];
  EXPECT_NEAR(found.expected.value_or(OutputValue()).value, right_row(call, {0, 0, 2})[element],
              1e-6);
  EXPECT_NEAR(found.got.value_or(OutputValue()).value, one_too_many.values[element], 2e-3);
}

TEST(WrongRows, ANanIsTextInTheRecord) {
  const std::string command =
      "pa-repro --device sim --json --kernel specimen:unmasked-tail --seq-lens 1:16,2:9 --poison "
      "v-tail";
  const Json mismatch = Json::parse(shell(command).out).at("mismatch");
  EXPECT_EQ(mismatch.at("got"), "nan");
  EXPECT_EQ(mismatch.at("rows_wrong"), 16);
  EXPECT_EQ(mismatch.at("pattern"), "sequence 1; every token; every head");
  EXPECT_EQ(mismatch.at("cause").at("tokens").dump(), "[9,15]");
  EXPECT_FALSE(Json::parse(shell(command + " --no-explain").out).at("mismatch").contains("cause"));
}

TEST(Trace, ShowsTheStoreOfTheFirstBadElement) {
  const std::string flags = "--kernel specimen:unmasked-tail --seq-lens 1:16,1:9 --poison v-tail ";
  const auto store_in = [](const Record& record) {
    return record.mismatch.value_or(Mismatch()).store.value_or(TracedStore());
  };
  const TracedStore store = store_in(simulate(flags + "--trace 4"));
  EXPECT_TRUE(store.instruction.starts_with("global_store")) << store.instruction;
  EXPECT_EQ(store.workgroup, (std::array<uint32_t, 3>{1, 0, 0}));
  EXPECT_TRUE(store.trace.at(3).starts_with(store.pc + "  global_store"));
  // With splits it is the merge's, which has a workgroup for each row.
  EXPECT_EQ(store_in(simulate(flags + "--trace 4 --kv-splits 2")).workgroup,
            (std::array<uint32_t, 3>{8, 0, 0}));
  EXPECT_EQ(
      simulate("--kernel specimen:unwritten-rows --bs 1 --ctx 9 --trace 4").notes,
      std::vector<std::string>{"--trace: no store of the kernel's wrote the first bad element"});
}

TEST(Reach, IsLeftOutWhereAnEarlyCrashWouldHaveToRunOnForLong) {
  const Record record =
      simulate("--kernel specimen:q-underread --placement guard-start --num-blocks 64");
  EXPECT_EQ(summary(record), "CRASH@0 read before the start of Q");
  EXPECT_EQ(record.fault.value_or(Fault()).reach_bytes, std::nullopt);
}

TEST(Reach, IsTheLeastSlackThatStopsTheCrash) {
  for (const std::string flags :
       {"q-overread --num-q-heads 5", "q-underread --placement guard-start", "output-overwrite",
        "table-overread"}) {
    const std::string command = "--bs 2 --ctx 48 --check off --kernel specimen:" + flags;
    const int64_t reach = simulate(command).fault.value_or(Fault()).reach_bytes.value_or(0);
    EXPECT_EQ(simulate(fmt::format("{} --slack {}", command, reach)).label(), "OK") << flags;
    const Record short_by_one = simulate(fmt::format("{} --slack {}", command, reach - 1));
    EXPECT_EQ(short_by_one.fault.value_or(Fault()).reach_bytes, reach) << flags;
  }
}

}  // namespace
}  // namespace pa::test
