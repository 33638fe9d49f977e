#include "support/countdown.hpp"

#include <algorithm>
#include <csignal>

#include <sys/wait.h>

namespace pa {
namespace {

constexpr double longest_gap = 2 * Countdown::milliseconds_between_looks / 1000.0;

/// One that stopped because it wants the terminal will never go on, so its time does count.
bool is_suspended(pid_t child) {
  siginfo_t info{};
  waitid(P_PID, child, &info, WSTOPPED | WNOHANG | WNOWAIT);
  return info.si_pid != 0 && (info.si_status == SIGSTOP || info.si_status == SIGTSTP);
}

}  // namespace

bool Countdown::has_run_out() {
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> gap = now - last_look_;
  last_look_ = now;
  if (child_ == 0 || !is_suspended(child_)) seconds_left_ -= std::min(gap.count(), longest_gap);
  return seconds_left_ <= 0;
}

}  // namespace pa
