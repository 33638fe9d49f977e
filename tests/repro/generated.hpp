#pragma once

#include "repro/attention/inputs.hpp"
#include "repro/family/kernel.hpp"
#include "repro/family/resolve.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {

/// The inputs that the bundled kernel would get for these flags, with no device.
class Generated {
 public:
  explicit Generated(const std::string& flags, int threads = 1)
      : inputs_(resolved(case_of(flags)), {.largest_pool = 128 * GiB, .threads = threads}) {}

  Call call(int64_t number) {
    Call result = inputs_.outline(number);
    inputs_.fill(result);
    return result;
  }

 private:
  static Case resolved(const Case& c) {
    return resolve(c, family_of({.symbol = "pa_attention"})->supports, "gfx950");
  }

  Inputs inputs_;
};

}  // namespace pa::test
