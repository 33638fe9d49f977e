// libFuzzer's entry point. PA_FUZZ names the target; fuzz.sh sets it.
// With PA_FUZZ_EXPLAIN set, each refusal is printed, which shows how far a seed gets.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "support/errors.hpp"
#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const name = std::getenv("PA_FUZZ");
  static const auto target = pa::test::fuzz_targets().at(name != nullptr ? name : "binary");
  static const bool explains = std::getenv("PA_FUZZ_EXPLAIN") != nullptr;
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const pa::Error& refusal) {  // The right answer to most inputs.
    if (explains) std::fprintf(stderr, "refused: %s\n", refusal.what());
  }
  return 0;
}
