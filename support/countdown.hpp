// A time limit that does not run while the job is stopped, as by Ctrl-Z or Slurm's suspend.
#pragma once

#include <chrono>

#include <sys/types.h>

namespace pa {

/// No clock of the system leaves out such time. So the owner looks often, and a long gap between
/// two looks counts as a short one. On a busy machine the limit is therefore late, never early.
class Countdown {
 public:
  /// How often to call has_run_out(), at least.
  static constexpr int milliseconds_between_looks = 50;

  /// With a `child` of this process, the first few seconds for which that alone is stopped are left
  /// out too.
  explicit Countdown(double seconds, pid_t child = 0) : seconds_left_(seconds), child_(child) {}

  bool has_run_out();

 private:
  double seconds_left_;
  pid_t child_;
  double stopped_alone_ = 0;
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
};

}  // namespace pa
