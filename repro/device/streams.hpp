// Calls that are started without waiting for each other, on a GPU.
#pragma once

#include <optional>
#include <vector>

#include "repro/case/verdict.hpp"
#include "repro/device/launch.hpp"

namespace pa {

class Streams {
 public:
  virtual ~Streams() = default;

  /// Does all that can come before the calls start. With graphs, each position keeps the one that
  /// was captured there, unless its call's launches differ from that one's.
  virtual void prepare(std::vector<Launches> calls) = 0;
  /// Starts those calls, each on the next stream in turn, and returns when all have ended. A
  /// failure may be that of any of them.
  virtual std::optional<Failure> run() = 0;
  /// So far.
  virtual int64_t graphs_captured() const = 0;
};

}  // namespace pa
