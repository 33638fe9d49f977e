// The supervisor forks a worker, and reads two pipes from it. On one the worker announces each call
// before it starts, with the record so far and the tensors' addresses, then each launch, the call's
// end, and at last its verdict. The other carries whatever the worker and the GPU's runtime print.
//
// A call that outlasts its limit gets the worker killed, and so does any other call of the runtime
// that outlasts its own. Once the worker is gone, verdict_of() takes its own verdict if it gave
// one, and otherwise works one out from the last announcement, the runtime's words and the wait
// status. The supervisor never starts a GPU runtime, so nothing that a kernel does can take it
// down.
#include "repro/run/supervisor.hpp"

#include <chrono>
#include <csignal>
#include <thread>

#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "repro/case/fields.hpp"
#include "repro/device/runtime_call.hpp"
#include "repro/run/call_limits.hpp"
#include "repro/run/worker_state.hpp"
#include "support/countdown.hpp"
#include "support/posix.hpp"

namespace pa {
namespace {

/// How long a worker gets to leave. One that is stuck in a GPU driver may never, even when killed.
constexpr double seconds_to_leave = 10;
constexpr size_t kept_output = 256 * KiB;

/// The worker's end: one line of JSON for each event, written before the event can go wrong.
class Announcer : public RunListener {
 public:
  explicit Announcer(int fd) : fd_(fd) {}

  void call_starts(const Record& record, std::span<const Extent> tensors,
                   std::optional<double> timeout) override {
    Json message{{"call_starts", record_to_json(record)},
                 {"tensors", Json::array()},
                 {"timeout", timeout.value_or(0)}};
    for (const Extent& each : tensors)
      message["tensors"].push_back({each.name, each.range.address, each.range.size});
    send(message);
  }

  void launch_starts(const std::string& symbol) override { send({{"launch_starts", symbol}}); }
  void call_ended() override { send({{"call_ended", true}}); }
  void finished(const Record& record) override { send({{"finished", record_to_json(record)}}); }
  void refuse(const UsageError& error) { send({{"usage", error.what()}}); }

 private:
  void send(const Json& message) const {
    write_all(fd_, json_line(message) + "\n", "write to pa-repro");
  }

  int fd_;
};

[[noreturn]] void be_the_worker(const WorkerTask& work, pid_t parent, int events,
                                int output) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(exit_code::undecided);
  // Standard output is the record's alone, whatever a kernel or a runtime prints.
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  Announcer announcer(events);
  try {
    work(announcer);
  } catch (const UsageError& error) {
    announcer.refuse(error);
  }
  std::fflush(nullptr);
  _exit(0);  // Runtimes can hang or crash in their exit handlers after a fault.
}

class Supervisor {
 public:
  Supervisor(const Case& c, RunListener& output)
      : case_(c), output_(output), state_{.record = {.c = c}} {}

  void run(const WorkerTask& work) {
    Pipe events;
    Pipe errors;
    const pid_t parent = getpid();
    std::signal(SIGCHLD,
                SIG_DFL);  // If it is inherited as ignored, there is no status to wait for.
    std::fflush(nullptr);
    reset_runtime_calls();
    worker_ = checked("fork", [] { return fork(); });
    if (worker_ == 0) be_the_worker(work, parent, events.write_end.get(), errors.write_end.get());
    events.write_end.close();
    errors.write_end.close();
    listen(events.read_end, errors.read_end);
    reap();
    if (usage_error_) throw UsageError("{}", *usage_error_);
    if (!reported_) report();
  }

 private:
  void listen(Fd& events, Fd& errors) {
    std::string pending;
    while (events.is_open() || errors.is_open()) {
      std::array<pollfd, 2> fds{{{events.get(), POLLIN, 0}, {errors.get(), POLLIN, 0}}};
      checked("poll",
              [&] { return poll(fds.data(), fds.size(), Countdown::milliseconds_between_looks); });
      if (fds[1].revents != 0) relay(errors);
      if (fds[0].revents != 0) {
        if (!read_some(events.get(), pending)) {
          events.close();
          // A process that it started may hold the other pipe.
          time_left_.emplace(seconds_to_leave);
          timeout_ = 0;
        }
        for (size_t end = 0; (end = pending.find('\n')) != std::string::npos;
             pending.erase(0, end + 1)) {
          handle(Json::parse(pending.substr(0, end)));
        }
      } else if (is_out_of_time()) {
        kill(worker_, SIGKILL);
        return;
      }
    }
  }

  bool is_out_of_time() {
    if (time_left_) {
      if (!time_left_->has_run_out()) return false;
      if (timeout_ > 0) state_.timed_out_after = timeout_;
      return true;
    }
    const std::optional<RuntimeCallSeen> call = runtime_call_under_way();
    if (!call || state_.in_call) return false;
    const std::optional<double> limit = time_limit(case_.timeout, call->pace);
    if (!limit) return false;
    if (std::exchange(watched_call_, call->serial) != call->serial)
      runtime_time_left_.emplace(*limit, worker_);
    if (!runtime_time_left_->has_run_out()) return false;
    state_.timed_out_after = limit;
    return true;
  }

  void relay(Fd& errors) {
    std::string text;
    if (!read_some(errors.get(), text)) errors.close();
    std::fwrite(text.data(), 1, text.size(), stderr);
    state_.output += text;
    // The line with the address comes first, and a debug agent's dump of every wave may follow it.
    if (state_.output.size() > kept_output) {
      state_.output.erase(kept_output / 2, state_.output.size() - kept_output);
    }
  }

  void handle(const Json& message) {
    if (message.contains("launch_starts")) {
      state_.record.kernel.symbol = message["launch_starts"];
      return;
    }
    time_left_.reset();
    timeout_ = 0;
    state_.in_call = message.contains("call_starts");

    if (message.contains("usage")) usage_error_ = message["usage"];
    if (message.contains("call_starts")) {
      state_.record = record_from_json(message["call_starts"]);
      state_.call = state_.record.call;
      last_started_ = state_.record.stress;
      state_.tensors.clear();
      for (const Json& each : message["tensors"])
        state_.tensors.push_back({each[0], {each[1], each[2]}});
      timeout_ = message["timeout"];
      output_.call_starts(state_.record, state_.tensors, timeout_);
      if (timeout_ > 0) time_left_.emplace(timeout_, worker_);
    }
    if (message.contains("finished")) {
      state_.record = record_from_json(message["finished"]);
      state_.is_final = true;
      // After a launch, the runtime may yet print the address of a fault.
      if (state_.call) time_left_.emplace(seconds_to_leave);
      if (!state_.call) report();
    }
  }

  void reap() {
    Countdown patience(seconds_to_leave);
    while (checked("waitpid", [&] { return waitpid(worker_, &state_.wait_status, WNOHANG); }) ==
               0 &&
           !patience.has_run_out()) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }

  void report() {
    if (const auto call = runtime_call_under_way()) state_.runtime_call = call->name;
    Record record = verdict_of(state_);
    // A fault that the runtime printed late is in the last window, whatever the worker concluded.
    if (last_started_ && record.call && record.call == state_.call)
      record.stress->window = last_started_->window;
    // JSON cannot carry every path, so the case's texts are put back as they were typed.
    for (const Field& each : fields()) {
      const bool is_text = each.kind() == Field::Kind::path || each.kind() == Field::Kind::text;
      if (is_text && !each.is_default(case_)) each.set(record.c, each.get(case_));
    }
    if (!case_.load.empty()) record.c.given = case_.given;
    reported_ = true;
    output_.finished(record);
  }

  const Case& case_;
  RunListener& output_;
  WorkerState state_;
  std::optional<StressReport> last_started_;
  pid_t worker_ = 0;
  std::optional<Countdown> time_left_;
  double timeout_ = 0;         ///< Of the call in flight; 0 for none.
  uint64_t watched_call_ = 0;  ///< The serial of the runtime's call that is being timed.
  std::optional<Countdown> runtime_time_left_;
  std::optional<std::string> usage_error_;
  bool reported_ = false;
};

}  // namespace

void supervise(const Case& c, const WorkerTask& work, RunListener& output) {
  Supervisor(c, output).run(work);
}

}  // namespace pa
