#include "support/countdown.hpp"

#include <algorithm>
#include <csignal>

#include <sys/wait.h>

namespace pa {
namespace {

constexpr double longest_gap = 2 * Countdown::milliseconds_between_looks / 1000.0;
/// Slurm stops a job's processes up to two seconds apart. A child that stays stopped alone is
/// stuck.
constexpr double longest_head_start = 5;

bool is_stopped(pid_t child) {
  siginfo_t info{};
  waitid(P_PID, child, &info, WSTOPPED | WNOHANG | WNOWAIT);
  return info.si_pid != 0;
}

}  // namespace

bool Countdown::has_run_out() {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> gap = now - last_look_;
  last_look_ = now;
  const double passed = std::min(gap.count(), longest_gap);
  stopped_alone_ = child_ != 0 && is_stopped(child_) ? stopped_alone_ + passed : 0;
  if (stopped_alone_ == 0 || stopped_alone_ > longest_head_start) seconds_left_ -= passed;
  return seconds_left_ <= 0;
}

}  // namespace pa
