#include "sweep/run/pool.hpp"

#include <array>
#include <csignal>
#include <deque>
#include <list>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define BOOST_POSIX_HAS_VFORK 1  // Boost.Process looks for it in POSIX, which dropped it in 2008.
#include "support/boost_process.hpp"
#include "support/bytes.hpp"
#include "support/clock.hpp"
#include "support/countdown.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"
#include "sweep/run/orphan_killer.hpp"

namespace pa::sweep {
namespace {

constexpr size_t most_output = 16 * MiB;  // A record with a long trace fits.
constexpr size_t most_log = 512 * KiB;
/// A process that is stuck inside a GPU driver survives SIGKILL. After this long it is left behind.
constexpr double seconds_to_die = 5;

volatile sig_atomic_t stop_signal = 0;
int wake_fd = -1;

void on_signal(int signal) {
  const int saved = errno;
  if (signal != SIGCHLD) stop_signal = signal;
  [[maybe_unused]] const auto written = write(wake_fd, "", 1);  // A full pipe wakes poll as well.
  errno = saved;
}

/// Turns signals into a pipe that poll() can watch, for as long as it lives.
class Signals {
 public:
  Signals() {
    wake_fd = pipe_.write_end.get();
    stop_signal = 0;
    checked("fcntl", [] { return fcntl(wake_fd, F_SETFL, O_NONBLOCK); });
    struct sigaction action{};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
    for (size_t i = 0; i < caught.size(); ++i) {
      sigaction(caught[i], nullptr, &before_[i]);
      const bool under_nohup = caught[i] == SIGHUP && before_[i].sa_handler == SIG_IGN;
      if (!under_nohup) sigaction(caught[i], &action, nullptr);
    }
  }
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() {
    for (size_t i = 0; i < caught.size(); ++i) sigaction(caught[i], &before_[i], nullptr);
  }

  int fd() const { return pipe_.read_end.get(); }

 private:
  static constexpr std::array caught{SIGCHLD, SIGINT, SIGTERM, SIGHUP};
  Pipe pipe_;
  std::array<struct sigaction, caught.size()> before_{};
};

/// One output stream of a child. Keeps the first and last half of `limit` bytes.
class ChildStream {
 public:
  explicit ChildStream(size_t limit) : half_(limit / 2) {}

  /// Returns the end for the child.
  Fd open() {
    Pipe pipe;
    fd_ = std::move(pipe.read_end);
    return std::move(pipe.write_end);
  }

  int fd() const { return fd_.get(); }

  /// One read only, so that a child that prints without end cannot hold up the others.
  void read() {
    if (!read_some(fd(), text_)) fd_.close();
    if (text_.size() > 3 * half_) drop_middle();
  }

  /// Takes what is still in the pipe, without waiting for writers that may have escaped.
  std::string finish() {
    constexpr int reads_to_empty_a_pipe = 16;
    for (int i = 0; i < reads_to_empty_a_pipe && fd_.is_open(); ++i) {
      pollfd ready{fd(), POLLIN, 0};
      if (checked("poll", [&] { return poll(&ready, 1, 0); }) == 0) break;
      read();
    }
    if (text_.size() > 2 * half_) drop_middle();
    if (dropped_ > 0) text_.insert(half_, fmt::format("\n[{} left out]\n", human_bytes(dropped_)));
    return std::move(text_);
  }

 private:
  void drop_middle() {
    dropped_ += text_.size() - 2 * half_;
    text_.erase(half_, text_.size() - 2 * half_);
  }

  Fd fd_;
  size_t half_;
  std::string text_;
  uint64_t dropped_ = 0;
};

struct Child {
  size_t ticket = 0;
  pid_t* group = nullptr;  ///< Its pid, on the orphan killer's list.
  Fd input;
  ChildStream out{most_output};
  ChildStream log{most_log};
  double started = 0;
  std::optional<Countdown> time_left;
  bool killed = false;

  /// Leaves it a zombie, so that its group's id cannot be reused before the group is killed.
  bool has_ended() const {
    siginfo_t info{};
    checked("waitid", [&] { return waitid(P_PID, *group, &info, WEXITED | WNOHANG | WNOWAIT); });
    return info.si_pid != 0;
  }

  Exit finish() {
    const pid_t pid = *group;
    kill(-pid, SIGKILL);
    *group = 0;
    int status = 0;
    checked("waitpid", [&] { return waitpid(pid, &status, WNOHANG); });
    Exit::How how = WIFEXITED(status) ? Exit::How::exited : Exit::How::signalled;
    if (killed) how = Exit::How::timed_out;
    return {ticket,       how,          WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
            out.finish(), log.finish(), steady_seconds() - started};
  }
};

/// Starts `job` and writes its pid to `group`. Throws ToolError when the machine has no room.
std::error_code spawn(const Job& job, const std::array<int, 3>& streams, pid_t& group) {
  // This runs between vfork and exec, so it makes system calls and nothing else.
  const auto set_up = [&](auto&) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    group = getpid();
    for (int fd = 0; fd < 3; ++fd) dup2(streams[fd], fd);
  };
  std::error_code failure;
  // With fork, each start would cost time in proportion to the size of the plan.
  bp::child child(
      Argv{job.argv}, bp::extend::on_exec_setup = set_up,
      bp::extend::on_exec_error = [](auto&, auto&) { _exit(127); }, bp::posix::use_vfork, failure);
  child.detach();  // Its own wait can miss the exit, and its destructor blocks.
  if (failure && group == 0) throw ToolError("cannot start a process: {}", failure.message());
  if (failure) waitpid(std::exchange(group, 0), nullptr, 0);
  return failure;
}

}  // namespace

struct Pool::State {
  OrphanKiller orphan_killer{2 * size_t{most_jobs}};
  Signals signals;
  Fd no_input{checked("/dev/null", [] { return open("/dev/null", O_RDONLY | O_CLOEXEC); })};
  std::list<Child> children;
  std::deque<Exit> ended;
  size_t tickets = 0;

  /// Sleeps until a child prints or ends, or its time is to be looked at, but no later than
  /// `until`.
  void step(double until) {
    std::vector<pollfd> watched{{signals.fd(), POLLIN, 0}};
    for (const Child& child : children) {
      watched.push_back({child.out.fd(), POLLIN, 0});
      watched.push_back({child.log.fd(), POLLIN, 0});
    }
    int milliseconds = static_cast<int>(std::max(0.0, until - steady_seconds()) * 1000) + 1;
    if (!children.empty())
      milliseconds = std::min(milliseconds, Countdown::milliseconds_between_looks);
    checked("poll", [&] { return poll(watched.data(), watched.size(), milliseconds); });

    auto ready = watched.begin();
    const bool signalled = (ready++)->revents != 0;
    if (signalled) {
      std::string discarded;
      read_some(signals.fd(), discarded);
    }
    for (auto child = children.begin(); child != children.end();) {
      if ((ready++)->revents != 0) child->out.read();
      if ((ready++)->revents != 0) child->log.read();
      child = settle(*child, signalled) ? children.erase(child) : std::next(child);
    }
  }

  /// True when the child is done with.
  bool settle(Child& child, bool signalled) {
    const bool overdue = child.time_left && child.time_left->has_run_out();
    if (((signalled || overdue) && child.has_ended()) || (overdue && child.killed)) {
      ended.push_back(child.finish());
      // Slurm and systemd signal every process at once. If this one is next, the child's end is
      // no result.
      const Exit& exit = ended.back();
      if (exit.how == Exit::How::signalled && exit.code == SIGTERM) poll(nullptr, 0, 250);
      return true;
    }
    if (overdue) {
      kill(-*child.group, SIGKILL);
      child.killed = true;
      child.time_left.emplace(seconds_to_die);
    }
    return false;
  }
};

Pool::Pool() : state_(std::make_unique<State>()) {}

Pool::~Pool() {
  for (const Child& child : state_->children) kill(-*child.group, SIGKILL);
  const double patience = steady_seconds() + seconds_to_die;
  for (const Child& child : state_->children) {
    const pid_t pid = std::exchange(*child.group, 0);
    while (waitpid(pid, nullptr, WNOHANG) == 0 && steady_seconds() < patience) poll(nullptr, 0, 1);
  }
}

size_t Pool::start(const Job& job) {
  Child child{.ticket = state_->tickets++, .group = &state_->orphan_killer.free_slot()};
  child.started = steady_seconds();
  Fd input;
  if (job.open_input) {
    Pipe pipe;
    input = std::move(pipe.read_end);
    child.input = std::move(pipe.write_end);
  }
  const Fd log = child.log.open();
  const Fd out = job.one_stream ? Fd() : child.out.open();
  const std::array streams{(job.open_input ? input : state_->no_input).get(),
                           (job.one_stream ? log : out).get(), log.get()};
  if (const auto failure = spawn(job, streams, *child.group)) {
    state_->ended.push_back({child.ticket, Exit::How::not_started, failure.value()});
  } else {
    if (job.limit_seconds > 0) child.time_left.emplace(job.limit_seconds, *child.group);
    state_->children.push_back(std::move(child));
  }
  return state_->tickets - 1;
}

std::optional<Exit> Pool::wait(double seconds) {
  const double until = steady_seconds() + seconds;
  while (stop_signal == 0 && state_->ended.empty()) {
    if (steady_seconds() >= until) return std::nullopt;
    state_->step(until);
  }
  if (stop_signal != 0) throw Interrupted(stop_signal);
  Exit exit = std::move(state_->ended.front());
  state_->ended.pop_front();
  return exit;
}

Exit Pool::run(const Job& job) {
  const size_t ticket = start(job);
  std::deque<Exit>& ended = state_->ended;
  while (stop_signal == 0) {
    if (const auto own = std::ranges::find(ended, ticket, &Exit::ticket); own != ended.end()) {
      Exit exit = std::move(*own);
      ended.erase(own);
      return exit;
    }
    state_->step(steady_seconds() + 60);
  }
  throw Interrupted(stop_signal);
}

std::string Exit::text() const {
  if (how == How::exited) return fmt::format("exit status {}", code);
  if (how == How::signalled) return "killed by " + signal_name(code);
  if (how == How::timed_out) return fmt::format("still running after {:.3g} s", seconds);
  return "could not be started: " + std::generic_category().message(code);
}

}  // namespace pa::sweep
