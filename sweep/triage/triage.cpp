#include "sweep/triage/triage.hpp"

#include "repro/case/command.hpp"
#include "repro/case/serialised.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "sweep/stray_access.hpp"
#include "sweep/triage/shrink.hpp"

namespace pa::sweep {
namespace {

/// The smallest case is cheap, and everything that the report claims rests on it.
constexpr int64_t least_trials_of_smallest = 5;

/// Each step of shrinking would otherwise be a whole run of stress, with other shapes drawn.
Case without_stress(Prober& prober, const Record& finding) {
  if (!finding.stress) return finding.c;
  const Case alone = call_alone(finding.c, finding.call.value());
  return prober.still_fails(alone) ? alone : finding.c;
}

/// Without guards a stray access faults only at a lucky size, which could never be shrunk.
Case with_guards(Prober& prober, const Record& crash, const Case& c) {
  if (!is_memory_fault(crash) || has_guards(c.placement)) return c;
  for (const Placement placement : {Placement::guard_end, Placement::guard_start}) {
    Case guarded = c;
    guarded.placement = placement;
    if (prober.still_fails(guarded)) return guarded;
  }
  return c;
}

}  // namespace

Triage triage(Scheduler& scheduler, const Case& failing, int64_t trials) {
  Prober prober(std::bind_front(&Scheduler::run_all, &scheduler));
  Case c = failing;
  c.dump.clear();  // Only the smallest case is worth keeping.
  Triage found{prober.adopt(c, trials)};
  const Record& first = found.original.record();
  if (first.verdict == Verdict::ok) {
    throw ToolError(
        "nothing to triage: the case is OK in {}; for a rare fault, raise --trials, and to search "
        "other shapes, use `pa-sweep audit`",
        count_of(trials, "run"));
  }
  if (!is_finding(first.verdict)) {
    throw ToolError("nothing to triage: the case gives {}: {}", first.label(), first.reason);
  }
  log::info("{} in {} of {}; shrinking", first.label(), found.original.failures(),
            count_of(trials, "run"));

  const Case smallest = shrink(prober, with_guards(prober, first, without_stress(prober, first)));
  found.smallest = prober.run(smallest);
  const Result again = prober.adopt(smallest, std::max(trials, least_trials_of_smallest));
  if (again.failures() > 0) {
    found.smallest = again;
  } else {
    for (int64_t i = 0; i < again.trials(); ++i) found.smallest.add(again.telling());
  }
  log::info("down to {}; running controls", case_command(smallest));

  const Record& fault = found.smallest.record();
  if (is_memory_fault(fault) && has_guards(smallest.placement))
    found.reach = measure_reach(prober, fault);
  found.controls = run_controls(prober, fault);
  found.influences = influences(found.controls, fault, first.c);
  found.disassembly = disassembly_around_fault(fault);
  if (!failing.dump.empty()) {
    Case dumping = smallest;
    dumping.dump = failing.dump;
    prober.run(dumping);
  }
  found.commits = find_commits(scheduler, found.smallest, prober.trials_each());
  found.trials_each = prober.trials_each();
  found.processes = prober.processes();
  return found;
}

std::string Triage::buffer() const {
  if (reach) return reach->buffer;
  const Record& record = smallest.record();
  if (record.fault) return record.fault->buffer;
  return record.mismatch ? record.mismatch->buffer : "";
}

}  // namespace pa::sweep
