#include "repro/run/reruns.hpp"

#include "repro/case/spelling.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"

namespace pa {
namespace {

using sim::Schedule;

/// Nothing when sim cannot tell, which a note can do without.
std::optional<Verdict> verdict_under(Schedule schedule, const Reruns& reruns) {
  SimOptions options = reruns.options;
  options.schedule = schedule;
  try {
    const std::optional<Failure> failure = reruns.judge(options);
    return failure ? failure->verdict : Verdict::ok;
  } catch (const ToolError& error) {
    log::debug("no verdict under --schedule {}: {}", name_of(schedule), error.what());
    return std::nullopt;
  }
}

}  // namespace

std::optional<Failure> harm_of_race(const Failure& race, int64_t outcomes, const Reruns& reruns) {
  SimOptions options = reruns.options;
  std::optional<Failure> harm;
  while (!harm && options.race_outcome < outcomes) {
    ++options.race_outcome;
    harm = reruns.judge(options);
  }
  if (!harm) return std::nullopt;
  Failure failure{
      .verdict = Verdict::wrong,
      .reason = fmt::format("{}; when an earlier one wins, {}", race.reason, harm->reason),
      .fault = race.fault,
      .mismatch = harm->mismatch.value_or(Mismatch{})};
  failure.mismatch->kind = Mismatch::Kind::race;
  return failure;
}

void explain(Record& record, Schedule own, const Reruns& reruns) {
  SimOptions options = reruns.options;
  options.checks = sim::checks_for(own);
  if (options.schedule == Schedule::late) options.checks.push_back(&sim::missing_wait_check);
  options.clipped_loads = true;
  try {
    const LaunchResult result = reruns.launch(options);
    for (const std::string& hint : result.hints) record.notes.push_back("likely cause: " + hint);
    // A crash comes about again, and is not its own cause.
    if (!result.failure ||
        (result.failure->verdict == Verdict::crash && record.verdict == Verdict::crash))
      return;
    record.notes.push_back("likely cause: " + result.failure->reason);
    if (record.verdict == Verdict::wrong) record.fault = result.failure->fault;
  } catch (const ToolError& error) {
    log::debug("no explanation: {}", error.what());
  }
}

void try_paced(Record& record, const Reruns& reruns) {
  if (verdict_under(Schedule::paced, reruns) != Verdict::ok) return;
  const bool is_late =
      reruns.options.schedule == Schedule::late || reruns.options.schedule == Schedule::late_lds;
  record.notes.push_back(
      fmt::format("it passes under --schedule paced, so this is {}, which hardware may hide",
                  is_late ? "a race with a load" : "a race between waves"));
}

void try_other_schedules(Record& record, bool has_failed, const Reruns& reruns) {
  for (const Schedule schedule : sim::all_schedules) {
    if (schedule == Schedule::paced) continue;
    const std::optional<Verdict> verdict = verdict_under(schedule, reruns);
    if (!verdict || is_finding(*verdict) == has_failed) continue;
    record.notes.push_back(
        fmt::format("under --schedule {} it is {}; the verdict is that of paced, since the kernel "
                    "counts on its waves keeping pace",
                    name_of(schedule), verdict_name(*verdict)));
    return;
  }
}

}  // namespace pa
