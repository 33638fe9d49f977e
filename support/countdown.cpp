#include "support/countdown.hpp"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <string>

#include <sys/wait.h>

namespace pa {
namespace {

constexpr double usual_gap = Countdown::milliseconds_between_looks / 1000.0;
/// A look reads /proc, and a sweep asks about every cell whenever one of them prints.
constexpr double shortest_gap = usual_gap / 2;
constexpr double longest_gap = 2 * usual_gap;
/// Slurm stops a job's processes up to two seconds apart. A child that stays stopped alone is
/// stuck.
constexpr double longest_head_start = 5;

/// A process inside vfork(), as a shell often is, cannot stop until its stopped child goes on.
bool has_stop_pending(pid_t child) {
  constexpr unsigned stop_signals = 1U << (SIGSTOP - 1) | 1U << (SIGTSTP - 1);
  const std::string key = "ShdPnd:";
  std::ifstream status("/proc/" + std::to_string(child) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key))
      return (std::stoull(line.substr(key.size()), nullptr, 16) & stop_signals) != 0;
  }
  return false;
}

bool is_stopped(pid_t child) {
  siginfo_t info{};
  waitid(P_PID, child, &info, WSTOPPED | WNOHANG | WNOWAIT);
  return info.si_pid != 0 || has_stop_pending(child);
}

}  // namespace

bool Countdown::has_run_out() {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> gap = now - last_look_;
  if (gap.count() < shortest_gap) return seconds_left_ <= 0;
  last_look_ = now;
  const double passed = std::min(gap.count(), longest_gap);
  stopped_alone_ = child_ != 0 && is_stopped(child_) ? stopped_alone_ + passed : 0;
  if (stopped_alone_ == 0 || stopped_alone_ > longest_head_start) seconds_left_ -= passed;
  return seconds_left_ <= 0;
}

}  // namespace pa
