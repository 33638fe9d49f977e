#include "tests/repro/hip_harness.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include "support/text.hpp"

namespace pa::test {
namespace {

std::string real_rocm_prefix() {
  const char* prefix = std::getenv("PA_TEST_ROCM");
  return prefix != nullptr ? prefix : "";
}

void skip_without_real_hip() {
  if (std::string_view(PA_SIM_KFD).empty())
    GTEST_SKIP() << "the simulated driver needs libdrm's and HSA's headers, and no sanitizer";
  if (real_rocm_prefix().empty()) GTEST_SKIP() << "set PA_TEST_ROCM to the prefix of HIP 6.3";
}

}  // namespace

std::string environment_for(HipRuntime runtime) {
  if (runtime == HipRuntime::fake) return "ROCM_PATH= LD_LIBRARY_PATH='" PA_FAKE_HIP_DIR "' ";
  return fmt::format("ROCM_PATH={} LD_PRELOAD={} ", shell_quote(real_rocm_prefix()),
                     shell_quote(PA_SIM_KFD));
}

Record on_hip(HipRuntime runtime, const std::string& flags, const std::string& variables) {
  return repro("--device hip --bs 1 --ctx 16 " + flags, environment_for(runtime) + variables);
}

void RealHipTest::SetUp() { skip_without_real_hip(); }

void EachHipTest::SetUp() {
  if (GetParam() == HipRuntime::real) skip_without_real_hip();
}

}  // namespace pa::test
