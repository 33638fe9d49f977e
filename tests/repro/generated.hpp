#pragma once

#include "repro/attention/inputs.hpp"
#include "repro/family/resolver.hpp"
#include "tests/repro/harness.hpp"

namespace pa::test {

/// The inputs that the bundled kernel would get for these flags, with no device.
class Generated {
 public:
  explicit Generated(const std::string& flags, int threads = 1)
      : inputs_(resolved(case_of(flags)), nullptr, PoolMaker::host), threads_(threads) {}

  Call call(int64_t number) {
    Call result = inputs_.outline(number);
    inputs_.stock_pool(result, threads_);
    inputs_.fill(result, threads_);
    return result;
  }

 private:
  static Problem resolved(const Case& c) {
    const auto source = open_source(c);
    return Resolver(c, *source, nominal_chip("gfx950")).resolve_all(c);
  }

  Inputs inputs_;
  int threads_;
};

}  // namespace pa::test
