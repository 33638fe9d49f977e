#include "repro/run/worker_state.hpp"

#include <csignal>

#include <sys/wait.h>

#include "repro/case/runtime_message.hpp"
#include "support/posix.hpp"

namespace pa {
namespace {

Record undecided(Record record, std::string reason) {
  record.give_up(Verdict::error, std::move(reason));
  return record;
}

Record finding(const WorkerState& state, Failure failure) {
  Record record = state.record;
  attribute(failure, state.tensors);
  if (failure.address)
    record.notes.emplace_back("the runtime gives the address of the page, not of the byte");
  record.take(failure);
  record.call = state.call;
  return record;
}

Record from_message(const WorkerState& state, const RuntimeMessage& message) {
  using enum RuntimeMessage::Kind;
  if (message.kind == out_of_resources)
    return undecided(state.record, "out of resources: " + message.line);
  if (message.kind == gpu_reset) {
    return undecided(state.record,
                     "the GPU was reset, which another process can cause: " + message.line);
  }
  const char* reason = "illegal instruction";
  if (message.kind == memory_fault) reason = "illegal memory access";
  if (message.kind == trap) reason = "the kernel trapped";
  return finding(state, {.reason = reason,
                         .fault = Fault{.kind = message.fault_kind(), .message = message.line},
                         .address = message.address});
}

std::string how_it_ended(int status) {
  if (WIFSIGNALED(status)) return "was killed by " + signal_name(WTERMSIG(status));
  return fmt::format("exited with {}", WEXITSTATUS(status));
}

}  // namespace

Record verdict_of(const WorkerState& state) {
  const Record& record = state.record;
  // A runtime's own thread may speak a moment after the call has returned.

  const bool in_doubt = !state.is_final || record.verdict != Verdict::ok;
  if (record.device.is_gpu() && state.call && in_doubt) {
    if (const auto message = find_runtime_message(state.output))
      return from_message(state, *message);
  }
  if (state.is_final) return record;
  if (state.timed_out_after && !state.in_call) {
    return undecided(record,
                     fmt::format("{} did not return in {:.3g} s; a larger --timeout allows it more",
                                 state.runtime_call, *state.timed_out_after));
  }
  if (state.timed_out_after) {
    return finding(state, {.verdict = Verdict::hang,
                           .reason = fmt::format("the call did not finish in {:.3g} s",
                                                 *state.timed_out_after)});
  }
  const std::string ending = how_it_ended(state.wait_status);
  // A simulated kernel cannot touch the process, so there its death is never the kernel's doing.
  if (!state.in_call || record.device.is_simulated()) {
    const bool killed = WIFSIGNALED(state.wait_status) && WTERMSIG(state.wait_status) == SIGKILL;
    return undecided(record, fmt::format("pa-repro's worker {}{}", ending,
                                         killed ? ", perhaps for lack of memory" : ""));
  }
  Record crash = finding(state, {.reason = fmt::format("the process {} during the call", ending),
                                 .fault = Fault{.kind = Fault::Kind::abort}});
  if (WIFSIGNALED(state.wait_status) && !is_fault_signal(WTERMSIG(state.wait_status)))
    crash.notes.emplace_back("that signal usually comes from outside, so run the case again");
  return crash;
}

}  // namespace pa
