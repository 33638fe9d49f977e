// Specimens with planted faults, which show that a sweep could have seen a fault.
#pragma once

#include "sweep/run/scheduler.hpp"
#include "sweep/store/folder.hpp"

namespace pa::sweep {

class PositiveControls {
 public:
  explicit PositiveControls(Scheduler& scheduler) : scheduler_(scheduler) {}

  /// Sees to it that there are these on each device that `c` uses: an over-read if it has guards at
  /// the end, an under-read if at the start, and unwritten rows if its output is checked.
  void cover(const Case& c);
  /// Runs those that have not run yet.
  void run(Journal& journal);

 private:
  struct PlantedFault {
    Case c;
    Verdict expected;
  };

  void add(const Case& like, const DeviceChoice& device, const char* specimen, Verdict expected);

  Scheduler& scheduler_;
  std::vector<PlantedFault> controls_;
  size_t done_ = 0;
};

}  // namespace pa::sweep
