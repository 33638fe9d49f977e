#include "sweep/audit/schedule_hazards.hpp"

#include <algorithm>

#include "repro/case/command.hpp"

namespace pa::sweep::audit {
namespace {

/// For each case, its record under the other schedule. Null where it fails under its own too.
using Trials = std::vector<const Record*>;

Trials try_schedule(Examiner& examiner, const std::vector<Case>& cases, Age age,
                    sim::Schedule schedule) {
  std::vector<Case> passing;
  std::vector<size_t> places;
  for (size_t i = 0; i < cases.size(); ++i) {
    const Record& own = *examiner.observe(cases[i], age).records.back();
    if (own.verdict != Verdict::ok) continue;
    passing.push_back(own.c);
    passing.back().schedule = schedule;
    places.push_back(i);
  }
  const std::vector<const Record*> records = examiner.runner()(passing);
  Trials trials(cases.size());
  for (size_t i = 0; i < places.size(); ++i) trials[places[i]] = records[i];
  return trials;
}

bool fails(const Record* record) { return record != nullptr && is_finding(record->verdict); }
bool passes(const Record* record) { return record != nullptr && record->verdict == Verdict::ok; }

/// The record of the first case that fails in `these` and passes in `those`, or null.
const Record* first_difference(const Trials& these, const Trials& those) {
  for (size_t i = 0; i < these.size(); ++i) {
    if (fails(these[i]) && passes(those[i])) return these[i];
  }
  return nullptr;
}

Hazard hazard_of(const Record& record, std::optional<Status> status) {
  const std::string schedule = name_of(*record.c.schedule);
  std::string text = fmt::format("under --schedule {}, a case that passes is {}: {}", schedule,
                                 record.label(), effect_in(record));
  if (const std::string cause = likely_cause_in(record); !cause.empty()) text += " (" + cause + ")";
  return {schedule_hazard,       record.fault.value_or(Fault()).pc, text, status, schedule,
          case_command(record.c)};
}

std::optional<Hazard> compared(const Trials& now, const Trials& before) {
  const auto failure = std::ranges::find_if(now, fails);
  if (failure == now.end()) {
    const Record* gone = first_difference(before, now);
    return gone != nullptr ? std::optional(hazard_of(*gone, Status::fixed)) : std::nullopt;
  }
  const Record* added =
      std::ranges::any_of(before, fails) ? nullptr : first_difference(now, before);
  return added != nullptr ? hazard_of(*added, Status::added) : hazard_of(**failure, Status::same);
}

}  // namespace

std::vector<Hazard> schedule_hazards(Examiner& examiner, const std::vector<Case>& cases,
                                     std::optional<Status> lone_status) {
  examiner.prefetch(cases);
  std::vector<Hazard> hazards;
  for (const sim::Schedule schedule : sim::all_schedules) {
    if (schedule == examiner.space().kernel().own_schedule()) continue;
    const Trials now = try_schedule(examiner, cases, Age::now, schedule);
    if (examiner.ages().size() > 1) {
      if (const auto hazard = compared(now, try_schedule(examiner, cases, Age::before, schedule)))
        hazards.push_back(*hazard);
    } else if (const auto failure = std::ranges::find_if(now, fails); failure != now.end()) {
      hazards.push_back(hazard_of(**failure, lone_status));
    }
  }
  return hazards;
}

}  // namespace pa::sweep::audit
