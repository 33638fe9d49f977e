// Child processes, watched by one thread that sleeps in one poll.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace pa::sweep {

constexpr int most_jobs = 1024;

struct Job {
  std::vector<std::string> argv;  ///< The first word is a path: there is no shell and no search.
  double limit_seconds = 0;       ///< 0 is no limit.
  bool one_stream = false;        ///< Standard output joins standard error, in Exit::log.
  bool open_input = false;        ///< Standard input stays open and silent; otherwise it is empty.
};

struct Exit {
  enum class How { exited, signalled, timed_out, not_started };

  size_t ticket = 0;
  How how = How::exited;
  int code = 0;  ///< The exit status or the signal.
  /// Of a long stream, only the start and the end.
  std::string out;
  std::string log;
  double seconds = 0;

  /// "exit status 3", "killed by SIGKILL", ...
  std::string text() const;
};

/// Thrown by Pool::wait() after SIGINT, SIGTERM or SIGHUP.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

/// Each child leads a process group, which is killed when the child ends, when its time is up, and
/// when the pool or this process goes away. Only one pool may exist at a time.
class Pool {
 public:
  Pool();
  ~Pool();

  /// Returns the ticket that the job's Exit will carry.
  size_t start(const Job& job);
  /// The next job to end, or nothing once `seconds` have passed.
  std::optional<Exit> wait(double seconds);
  /// Runs one job to its end. Others that end meanwhile are kept for wait().
  Exit run(const Job& job);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pa::sweep
