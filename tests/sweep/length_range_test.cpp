// From the lengths that fail to a range in words.
#include "sweep/audit/length_range.hpp"

#include <gtest/gtest.h>

namespace pa::sweep::audit {
namespace {

LengthRange range_of(int64_t witness, bool (*fails)(int64_t)) {
  LengthSample sample;
  for (int64_t length = 1; length <= 1100; ++length)
    sample[length] = fails(length) ? Answer::yes : Answer::no;
  return range_around(witness, sample, 16);
}

TEST(LengthRange, SaysWhereAFaultShows) {
  EXPECT_EQ(range_of(9, [](int64_t) { return true; }).text(), "");
  EXPECT_EQ(range_of(9, [](int64_t n) { return n < 17; }).text(), "up to ctx 16");
  EXPECT_EQ(range_of(300, [](int64_t n) { return n > 256; }).text(), "from ctx 257");
  EXPECT_EQ(range_of(250, [](int64_t n) { return n > 240 && n < 256; }).text(), "at ctx 241..255");
  EXPECT_EQ(range_of(512, [](int64_t n) { return n % 256 == 0; }).text(),
            "at ctx 256 and again every 256");
}

TEST(LengthRange, LeavesAnotherWindowToAnotherFault) {
  const LengthRange range =
      range_of(250, [](int64_t n) { return (n > 240 && n < 256) || n == 701; });
  EXPECT_EQ(range.text(), "at ctx 241..255");
  EXPECT_FALSE(range.contains(701));
}

TEST(LengthRange, GoesOnPastTheSampleWhenItRecurs) {
  const LengthRange range = range_of(256, [](int64_t n) { return n % 256 == 0; });
  EXPECT_TRUE(range.contains(8192));
  EXPECT_FALSE(range.contains(8193));
}

TEST(LengthRange, IsNotSplitByALengthThatCannotTell) {
  const LengthSample sample{
      {1, Answer::no}, {5, Answer::yes}, {6, Answer::hidden}, {7, Answer::yes}, {8, Answer::no}};
  EXPECT_EQ(range_around(5, sample, 16).text(), "at ctx 5..7");
}

}  // namespace
}  // namespace pa::sweep::audit
