// libFuzzer's entry point. PA_FUZZ names the target; fuzz.sh sets it.
#include <cstdint>
#include <cstdlib>

#include "support/errors.hpp"
#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const name = std::getenv("PA_FUZZ");
  static const auto target = pa::test::fuzz_targets().at(name != nullptr ? name : "binary");
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const pa::Error&) {
    return 0;  // A refusal with a message is the right answer to most inputs.
  }
  return 0;
}
