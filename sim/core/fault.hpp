// How an instruction or an observer stops a dispatch. The workgroup adds where it happened.
#pragma once

#include <optional>
#include <string>

#include "sim/core/lanes.hpp"
#include "sim/sim.hpp"

namespace pa::sim {

struct Fault {
  Stop::Kind kind = Stop::Kind::unsupported;
  std::string detail;
  std::optional<int> lane;
  u64 address = 0;
  bool is_write = false;
  const Check* check = nullptr;
};

[[noreturn]] inline void found(const Check& check, std::string detail, std::optional<int> lane = {},
                               u64 address = 0, bool is_write = false) {
  throw Fault{Stop::Kind::check, std::move(detail), lane, address, is_write, &check};
}

/// Stops at a gap in the simulator: "the simulator does not model `what`".
[[noreturn, gnu::noinline]] inline void unsupported(std::string_view what) {
  throw Fault{Stop::Kind::unsupported, "the simulator does not model " + std::string(what)};
}

}  // namespace pa::sim
