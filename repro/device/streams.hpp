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

  /// Starts the calls, each on the next stream in turn, and returns when all have ended. A failure
  /// may be that of any of them. With graphs, the call at each position replays the graph that was
  /// captured there, unless its launches differ from that one's.
  virtual std::optional<Failure> run(const std::vector<Launches>& calls) = 0;
  /// So far.
  virtual int64_t graphs_captured() const = 0;
};

}  // namespace pa
