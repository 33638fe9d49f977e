#include "repro/run/worker_state.hpp"

#include <csignal>

#include <sys/wait.h>

#include "repro/case/runtime_message.hpp"
#include "repro/device/gpu_driver.hpp"
#include "support/posix.hpp"

namespace pa {
namespace {

Record undecided(Record record, std::string reason) {
  record.give_up(Verdict::error, std::move(reason));
  return record;
}

Record finding(const WorkerState& state, Failure failure) {
  Record record = state.record;
  attribute_page(failure, state.tensors);
  if (failure.address)
    record.notes.emplace_back("the runtime gives the address of the page, not of the byte");
  record.take(failure);
  record.call = state.call;
  return record;
}

/// A call is announced before its copies are known to have ended.
bool was_in_kernel(const WorkerState& state) {
  return state.in_call && state.runtime_call != gpu::waiting_for_copies;
}

/// Why a message says nothing of the kernel, or "" when it does.
std::string why_not_the_kernels(const WorkerState& state, const RuntimeMessage& message) {
  using enum RuntimeMessage::Kind;
  if (message.kind == out_of_resources) return "out of resources";
  if (message.kind == gpu_reset) return "the GPU was reset, which another process can cause";
  if (message.kind == ecc_failure) return "the GPU's memory failed";
  if (message.kind == refusal) return "the runtime refused the work";
  // The report of a kernel's fault may come late, and no copy touches a guard.
  if (was_in_kernel(state) || (message.address && is_in_guard(*message.address, state.tensors)))
    return "";
  if (!state.runtime_call.empty())
    return fmt::format("the GPU faulted in {}, with no kernel under test running",
                       state.runtime_call);
  if (state.is_final && state.record.verdict == Verdict::error) return state.record.reason;
  return "";
}

Record from_message(const WorkerState& state, const RuntimeMessage& message) {
  using enum RuntimeMessage::Kind;
  if (const std::string why = why_not_the_kernels(state, message); !why.empty())
    return undecided(state.record, fmt::format("{}: {}", why, message.line));
  const char* reason = "illegal instruction";
  if (message.kind == memory_fault) reason = "illegal memory access";
  if (message.kind == trap) reason = "the kernel trapped";
  return finding(state, {.reason = reason,
                         .fault = Fault{.kind = message.fault_kind(), .message = message.line},
                         .address = message.address});
}

/// A runtime's own thread may speak after the last call has returned, and even after the verdict.
std::optional<RuntimeMessage> message_that_counts(const WorkerState& state) {
  if (!state.record.device.is_gpu() || !state.call) return std::nullopt;
  std::optional<RuntimeMessage> message = find_runtime_message(state.output);
  const bool has_passed = state.is_final && state.record.verdict == Verdict::ok;
  if (has_passed && message && message->kind == RuntimeMessage::Kind::out_of_resources)
    return std::nullopt;  // It got by.
  const bool found_earlier =
      state.is_final && state.record.call.value_or(*state.call) < *state.call;
  if (found_earlier && message && message->blames_kernel()) return std::nullopt;
  return message;
}

std::string how_it_ended(int status) {
  if (WIFSIGNALED(status)) return "was killed by " + signal_name(WTERMSIG(status));
  return fmt::format("exited with {}", WEXITSTATUS(status));
}

}  // namespace

Record verdict_of(const WorkerState& state) {
  const Record& record = state.record;
  if (const auto message = message_that_counts(state)) return from_message(state, *message);
  if (state.is_final) return record;
  if (state.timed_out_after && !was_in_kernel(state)) {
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
  if (!was_in_kernel(state) || record.device.is_simulated()) {
    const bool killed = WIFSIGNALED(state.wait_status) && WTERMSIG(state.wait_status) == SIGKILL;
    const std::string where = state.runtime_call.empty() ? "" : " in " + state.runtime_call;
    return undecided(record, fmt::format("pa-repro's worker {}{}{}", ending, where,
                                         killed ? ", perhaps for lack of memory" : ""));
  }
  Record crash = finding(state, {.reason = fmt::format("the process {} during the call", ending),
                                 .fault = Fault{.kind = Fault::Kind::abort}});
  if (WIFSIGNALED(state.wait_status) && !is_fault_signal(WTERMSIG(state.wait_status)))
    crash.notes.emplace_back("that signal usually comes from outside, so run the case again");
  return crash;
}

}  // namespace pa
