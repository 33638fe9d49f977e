#include "repro/run/reruns.hpp"

#include <algorithm>

#include "repro/case/spelling.hpp"
#include "repro/check/scan.hpp"
#include "repro/diagnosis/cause.hpp"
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

/// Nothing when sim cannot tell.
std::optional<LaunchResult> launch_with(const SimOptions& options, const Reruns& reruns) {
  try {
    return reruns.launch(options);
  } catch (const ToolError& error) {
    log::debug("the call could not be repeated: {}", error.what());
    return std::nullopt;
  }
}

/// A failure that names no row may hide any.
bool may_concern(const std::optional<Failure>& failure, int64_t sequence) {
  if (!failure) return false;
  if (!failure->mismatch || !failure->mismatch->expected) return true;
  const Mismatch& it = *failure->mismatch;
  return std::ranges::count(it.unwritten_sequences, sequence) > 0 ||
         std::ranges::count(it.nan_sequences, sequence) > 0 ||
         std::ranges::count(it.wrong_sequences, sequence) > 0;
}

std::optional<Cause> blame_tail(const Call& call, const RowId& row, const Reruns& reruns) {
  const int64_t ctx = call.sequences[row.sequence].ctx;
  if (!call.problem.poisons_tails() || call.problem.is_loaded || ctx % call.problem.block_size == 0)
    return std::nullopt;
  reruns.set_tails_clean(true);
  const std::optional<Failure> without = reruns.judge(reruns.options);
  std::optional<Cause> cause;
  if (!may_concern(without, row.sequence)) {
    cause = tail_leak(call, row.sequence);
  } else if (without->mismatch && without->mismatch->kind == Mismatch::Kind::values &&
             without->mismatch->sequence == row.sequence) {
    // Tokens there may have real weight, which the poison hid.
    cause = find_cause(call, row_in(*without->mismatch));
    if (cause && (!cause->tokens || cause->tokens->back() < ctx)) cause.reset();
  }
  reruns.set_tails_clean(false);
  // On a GPU, a race may have come out better by chance.
  if (cause && !may_concern(reruns.judge(reruns.options), row.sequence)) cause.reset();
  return cause;
}

}  // namespace

std::optional<Cause> diagnose(const Call& call, const Mismatch& mismatch, const Reruns& reruns) {
  if (mismatch.kind == Mismatch::Kind::values) {
    if (auto cause = find_cause(call, row_in(mismatch))) return cause;
  } else if (mismatch.kind != Mismatch::Kind::nan) {
    return std::nullopt;
  }
  try {
    return blame_tail(call, row_in(mismatch), reruns);
  } catch (const ToolError& error) {
    log::debug("no verdict without the poison: {}", error.what());
    return std::nullopt;
  }
}

void trace_store(Record& record, uint64_t address, const Reruns& reruns) {
  SimOptions options = reruns.options;
  options.traced_byte = address;
  const std::optional<LaunchResult> result = launch_with(options, reruns);
  if (!result) return;
  record.mismatch->store = result->traced_store;
  if (result->traced_store) return;
  const bool is_unwritten = record.mismatch->kind == Mismatch::Kind::unwritten;
  record.notes.push_back(
      fmt::format("--trace: no store of the kernel's wrote the first bad element{}",
                  is_unwritten ? "" : "; the host makes it from partial results"));
}

void measure_reach(Fault& fault, uint64_t address, const Reruns& reruns) {
  const uint64_t start = address - *fault.offset;
  const uint64_t end = start + *fault.buffer_bytes;
  SimOptions options = reruns.options;
  options.checks.clear();
  options.trace = 0;
  options.watched_strays =
      fault.past_end ? sim::Hull{end, end + guard_span} : sim::Hull{start - guard_span, start};
  const std::optional<LaunchResult> result = launch_with(options, reruns);
  if (!result || result->failure || result->strays.is_empty()) return;
  fault.reach_bytes = fault.past_end ? result->strays.end - end : start - result->strays.begin;
}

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
  const std::optional<LaunchResult> result = launch_with(options, reruns);
  if (!result) return;
  for (const std::string& hint : result->hints) record.notes.push_back("likely cause: " + hint);
  const std::optional<Failure>& found = result->failure;
  // A crash comes about again, and is not its own cause.
  if (!found || (found->verdict == Verdict::crash && record.verdict == Verdict::crash)) return;
  if (record.mismatch && record.mismatch->cause) {
    record.notes.push_back("sim also finds this, which may be unrelated: " + found->reason);
    return;
  }
  record.notes.push_back("likely cause: " + found->reason);
  if (record.verdict == Verdict::wrong) record.fault = found->fault;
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
