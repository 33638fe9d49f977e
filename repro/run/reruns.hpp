// A call can run again, under other conditions, to tell more than one run does. Only the poison in
// the tails is tried that way on every device; the rest is for sim.
#pragma once

#include <functional>

#include "repro/attention/call.hpp"
#include "repro/case/record.hpp"
#include "repro/device/device.hpp"

namespace pa {

/// Each starts from the same memory as the call did.
struct Reruns {
  SimOptions options;  ///< Those of the call itself.
  std::function<LaunchResult(const SimOptions&)> launch;
  /// Launches, and judges the output too.
  std::function<std::optional<Failure>(const SimOptions&)> judge;
  /// As Inputs::set_tails_clean(), for the runs that follow.
  std::function<void(bool are_clean)> set_tails_clean;
};

/// For a call that passed with the last workgroup's stores: the failure, if it does not pass with
/// those of one of the first `outcomes` rivals.
std::optional<Failure> harm_of_race(const Failure& race, int64_t outcomes, const Reruns& reruns);

/// For wrong rows: what their numbers show, or else whether the poison in the tails makes them.
std::optional<Cause> diagnose(const Call& call, const Mismatch& mismatch, const Reruns& reruns);

/// Adds the store that last wrote the byte at `address`, or a note that none did.
void trace_store(Record& record, uint64_t address, const Reruns& reruns);

/// For a memory fault at `address`, outside a tensor: adds how far such accesses go.
void measure_reach(Fault& fault, uint64_t address, const Reruns& reruns);

/// Looks for the cause of the finding in `record` with every check that suits the kernel, whose
/// verdicts come from the schedule `own`.
void explain(Record& record, sim::Schedule own, const Reruns& reruns);

/// Notes when a call that failed passes under `paced`.
void try_paced(Record& record, const Reruns& reruns);

/// For a kernel that counts on pace: notes the first other schedule that gives another verdict.
void try_other_schedules(Record& record, bool has_failed, const Reruns& reruns);

}  // namespace pa
