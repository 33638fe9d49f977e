#include "repro/family/expression.hpp"

#include <gtest/gtest.h>

#include "support/errors.hpp"

namespace pa {
namespace {

/// The value, with a point if it is a float, or the error.
std::string outcome_of(const std::string& text) {
  const Scope scope = [](const std::string& name) -> std::optional<Value> {
    if (name == "bs") return int64_t{6};
    if (name == "Q.stride0") return int64_t{1024};
    if (name == "dtype") return "fp16";
    if (name == "in_symbol(mtp)") return int64_t{1};
    return std::nullopt;
  };
  try {
    const Value value = Expression(text, "mine.toml:7").value(scope);
    const auto* real = std::get_if<double>(&value);
    return real != nullptr ? fmt::format("{:#}", *real) : to_text(value);
  } catch (const UsageError& error) {
    return error.what();
  }
}

using Rows = std::initializer_list<std::pair<const char*, const char*>>;

void expect_values(Rows rows) {
  for (const auto& [text, value] : rows) EXPECT_EQ(outcome_of(text), value) << text;
}

void expect_errors(Rows rows) {
  for (const auto& [text, problem] : rows) {
    EXPECT_EQ(outcome_of(text), fmt::format("mine.toml:7: in \"{}\": {}", text, problem));
  }
}

TEST(Expression, ComputesAsPythonDoes) {
  expect_values({{"1 + 2 * 3", "7"},
                 {"10 - 3 - 2", "5"},
                 {"1 << 2 + 1", "8"},
                 {"-2 ** 2", "-4"},
                 {"2 ** 3 ** 2", "512"},
                 {"2 ** -1", "0.5"},
                 {"(-1) ** 101", "-1"},
                 {"6 / 3", "2.0"},
                 {"-7 // 2", "-4"},
                 {"-7 % 2", "1"},
                 {"7 % -2", "-1"},
                 {"-7 >> 1", "-4"},
                 {"0x1e+1", "31"},
                 {"25e-2", "0.25"},
                 {"not 1 == 2", "1"},
                 {"1 or 0 and 0", "1"},
                 {"2 ** 53 + 1 == 2 ** 53", "0"},
                 {"bs * Q.stride0", "6144"},
                 {"dtype != 'fp16'", "0"}});
}

TEST(Expression, HasFunctions) {
  expect_values({{"min(bs, 4)", "4"},
                 {"max(bs, 6.5)", "6.5"},
                 {"ceil_div(33, 16)", "3"},
                 {"ceil_div(0, 16)", "0"},
                 {"round_up(33, 16)", "48"},
                 {"next_pow2(80)", "128"},
                 {"next_pow2(0)", "1"},
                 {"sqrt(16)", "4.0"},
                 {"log2(8)", "3.0"},
                 {"index(dtype, 'bf16', 'fp16')", "1"},
                 {"in_symbol('mtp')", "1"}});
}

TEST(Expression, LeavesAloneWhatItDoesNotNeed) {
  expect_values({{"if(bs > 0, 'a', 1 // 0)", "a"}, {"0 and 1 // 0", "0"}, {"bs or missing", "1"}});
}

TEST(Expression, RefusesOverflowAndDivisionByZero) {
  const char* overflow = "it overflows 64 bits";
  const char* by_zero = "it divides by zero";
  expect_values({{"2 ** 62 - 1 + 2 ** 62", "9223372036854775807"}});
  expect_errors({{"2 ** 62 + 2 ** 62", overflow},
                 {"2 ** 32 * 2 ** 31", overflow},
                 {"2 ** 100", overflow},
                 {"1 << 63", overflow},
                 {"(-1 << 63) // -1", overflow},
                 {"-(-1 << 63)", overflow},
                 {"next_pow2(2 ** 62 + 1)", overflow},
                 {"1 << 64", "a shift is 0 to 63"},
                 {"1e308 * 10", "its value is not a finite number"},
                 {"sqrt(-1)", "its value is not a finite number"},
                 {"1 / 0.0", by_zero},
                 {"1 // 0", by_zero},
                 {"1 % 0", by_zero},
                 {"round_up(1, 0)", by_zero}});
}

TEST(Expression, NamesEachMistake) {
  expect_errors({{"", "it ends too soon"},
                 {"(1 + 2", "it ends too soon"},
                 {"bs bs", "unexpected 'bs'"},
                 {"'fp16", "a quote is not closed"},
                 {"1 < bs < 9", "join two comparisons with 'and'"},
                 {"batch", "unknown name 'batch'"},
                 {"floor(1)", "unknown function 'floor'"},
                 {"min(1)", "min() takes 2 operands, not 1"},
                 {"dtype + 1", "'fp16' is not a number"},
                 {"bs / 3 % 2", "2.0 is not an integer; divide with // to keep one"},
                 {"index(dtype, 'bf16')", "index() does not list 'fp16'"}});
}

TEST(Expression, LimitsNestingAndLength) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '(') + "1" + std::string(depth, ')');
  };
  EXPECT_EQ(outcome_of(nested(31)), "1");
  EXPECT_TRUE(outcome_of(nested(32)).ends_with(": it nests more than 32 deep"));
  EXPECT_TRUE(outcome_of(std::string(500, '-') + "1").ends_with(": it nests more than 32 deep"));
  EXPECT_TRUE(outcome_of(nested(100'000)).ends_with(": it is longer than 1000 characters"));
}

}  // namespace
}  // namespace pa
