// The two runtimes that the hip device is tested on. No AMD GPU is involved in either.
//
// The fake (fake_hip/runtime.hpp) is always there. The real one is AMD's own, from the prefix that
// PA_TEST_ROCM names, over a simulated driver (sim_kfd/driver.hpp).
#pragma once

#include <string>

#include <gtest/gtest.h>

#include "tests/repro/harness.hpp"

namespace pa::test {

enum class HipRuntime { fake, real };

/// Variables to put before a command, with a space after them.
std::string environment_for(HipRuntime runtime);

/// `pa-repro --device hip --bs 1 --ctx 16 flags`. `variables` are such as "FAKE_HIP=rocm7".
Record on_hip(HipRuntime runtime, const std::string& flags, const std::string& variables = "");

/// Its tests are skipped where the real runtime cannot run.
class RealHipTest : public testing::Test {
 protected:
  void SetUp() override;
};

/// The same, for a suite that PA_ON_EACH_HIP_RUNTIME runs on both.
class EachHipTest : public testing::TestWithParam<HipRuntime> {
 protected:
  void SetUp() override;
};

#define PA_ON_EACH_HIP_RUNTIME(Suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(Hip, Suite, testing::Values(HipRuntime::fake, HipRuntime::real), \
                           [](const auto& row) { return row.index == 0 ? "fake" : "real"; })

}  // namespace pa::test
