#include "support/coroutine.hpp"

#include <memory>
#include <stdexcept>
#include <string>

#include <gtest/gtest.h>

namespace pa {
namespace {

TEST(Coroutine, TakesTurnsWithItsOwner) {
  std::string trace;
  Coroutine routine([&](Coroutine& self) {
    trace += "b";
    self.pause();
    trace += "d";
  });
  for (const char* own : {"a", "c"}) {
    EXPECT_FALSE(routine.has_ended());
    trace += own;
    routine.resume();
  }
  EXPECT_EQ(trace, "abcd");
  EXPECT_TRUE(routine.has_ended());
}

TEST(Coroutine, PassesOnWhatItsBodyThrows) {
  Coroutine routine([](Coroutine&) { throw std::range_error("far"); });
  EXPECT_THROW(routine.resume(), std::range_error);
}

TEST(Coroutine, UnwindsABodyThatIsAbandoned) {
  std::weak_ptr<int> seen;
  {
    Coroutine routine([&](Coroutine& self) {
      const auto held = std::make_shared<int>();
      seen = held;
      self.pause();
      ADD_FAILURE() << "it went on";
    });
    routine.resume();
    EXPECT_FALSE(seen.expired());
  }
  EXPECT_TRUE(seen.expired());
}

}  // namespace
}  // namespace pa
