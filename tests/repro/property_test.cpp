// Properties over generated values. The seed is fixed; RC_PARAMS=seed=N tries another.
#include <cstdlib>
#include <set>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <rapidcheck.h>

#include "repro/attention/cache_layout.hpp"
#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "support/errors.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {
namespace {

class Property : public testing::Test {
  void SetUp() override { setenv("RC_PARAMS", "seed=1 max_success=300", 0); }
};

int64_t below(int64_t bound) { return *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, bound)); }

std::string some_value(const Field& each) {
  const auto& choices = each.access.choices;
  if (!choices.empty() && below(4) > 0) return choices[below(std::ssize(choices))];
  const std::vector<std::string> values{
      std::to_string(below(40)),       "-1",       "0.015", "1:4,0:0", "2:9:1", "3,5",
      "it's \"a\" $path, with spaces", "--dashes", "é"};
  return values[below(std::ssize(values))];
}

/// Sets a few fields at random, keeping each change that leaves a possible case.
Case some_case() {
  Case c;
  for (int i = 0; i < 30; ++i) {
    const Field& each = fields()[below(std::ssize(fields()))];
    Case changed = c;
    try {
      each.set(changed, some_value(each));
      for (const Field& other : fields()) {
        if (!other.applies(changed)) other.reset(changed);
      }
      validate(changed);
      c = changed;
    } catch (const UsageError&) {
      continue;
    }
  }

  return c;
}

TEST_F(Property, ACaseSurvivesItsCommandLineAndItsRecord) {
  EXPECT_TRUE(rc::check([] {
    const Case c = some_case();
    const auto arguments =
        parse_command_line({.name = "test", .options = case_options()}, case_arguments(c));
    RC_ASSERT(case_from(*arguments) == c);
    RC_ASSERT(record_from_json(Json::parse(json_line(record_to_json({.c = c})))).c == c);
  }));
}

TEST_F(Property, ALayoutGivesEachElementOfAPageItsOwnPlace) {
  EXPECT_TRUE(rc::check([] {
    Problem c;
    c.kv_type = std::array{Element::int8, Element::bf16, Element::fp32}.at(below(3));
    c.kv_layout = static_cast<KvLayout>(below(5));
    const bool shuffled = c.kv_layout == KvLayout::aiter || c.kv_layout == KvLayout::vllm_v0;
    const int64_t unit = shuffled ? 16 / size_of(c.kv_type) : 1;
    c.num_kv_heads = 1 + below(3);
    c.block_size = unit * (1 + below(2));
    c.head_size = unit * (1 + below(3));
    const CacheLayout layout = cache_layout(c, below(2) == 0 ? Side::k : Side::v);
    std::set<int64_t> places;
    for (int64_t token = 0; token < c.num_kv_heads * c.block_size; ++token) {
      const int64_t first =
          token / c.block_size * layout.head_stride + layout.slot.at(token % c.block_size);
      for (int64_t dim = 0; dim < c.head_size; ++dim) places.insert(first + layout.dim.at(dim));
    }
    RC_ASSERT(std::ssize(places) == element_count(layout.page_shape));
    RC_ASSERT(*places.begin() == 0 && *places.rbegin() == std::ssize(places) - 1);
  }));
}

TEST_F(Property, ANumberFormatKeepsEveryValueThatItHolds) {
  EXPECT_TRUE(rc::check([] {
    const auto type = static_cast<Element>(below(7));
    std::array<std::byte, 4> stored{};
    for (int64_t i = 0; i < size_of(type); ++i) stored.at(i) = static_cast<std::byte>(below(256));
    float value = 0;
    decode(type, stored.data(), {&value, 1});
    RC_PRE(!std::isnan(value));
    std::array<std::byte, 4> again{};
    encode(type, {&value, 1}, again.data());
    RC_ASSERT(std::memcmp(again.data(), stored.data(), stored.size()) == 0);
  }));
}

}  // namespace
}  // namespace pa::test
