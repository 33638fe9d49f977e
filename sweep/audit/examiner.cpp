#include "sweep/audit/examiner.hpp"

#include <algorithm>

#include "repro/attention/tensor_table.hpp"
#include "repro/case/command.hpp"
#include "repro/case/fields.hpp"
#include "sweep/stray_access.hpp"

namespace pa::sweep::audit {
namespace {

/// In bytes past a tensor. A read that starts further out did not run on from inside it.
constexpr int64_t longest_overrun = 1 << 20;

bool is_stray_read(const Record& record) {
  return is_memory_fault(record) && record.fault->access != Fault::Access::write;
}

/// A page's address is wrong. So is all that follows from it, in each tensor of the cache.
bool is_from_wild_page(const Record& record) {
  const Case& c = record.c;
  const Fault& fault = *record.fault;
  const bool has_wild_pages = c.table_pad < 0 || c.straddle || !c.page_ids.ids.empty();
  const bool is_in_cache =
      is_cache(fault.buffer) ||
      std::ranges::count(tensor_names(AttentionTensor::Kind::scales), fault.buffer) > 0;
  const bool is_overrun = fault.past_end && *fault.past_end < longest_overrun;
  return has_wild_pages && is_in_cache && !is_overrun;
}

bool is_from_sim_check(const Record& record) {
  const auto found_it = [&](const sim::Check* check) {
    return record.fault && check->fault == name_of(record.fault->kind);
  };
  return signs_in(record).front().symptom.is_stop() &&
         std::ranges::any_of(record.c.sim_checks, found_it);
}

}  // namespace

Case on_version(Case c, const BinaryVersion& version) {
  for (const Field& each : fields()) {
    if (each.has(trait::source | trait::within_source)) each.set(c, each.get(version.source));
  }
  c.symbol = version.source.symbol;
  return c;
}

const Record* Observation::record_with(const Symptom& symptom,
                                       std::optional<size_t> sequence) const {
  for (const Record* record : records) {
    for (const Sign& sign : signs_in(*record)) {
      const bool is_there = !sequence || !sign.sequence || sign.sequence == sequence;
      if (is_there && sign.symptom.is_like(symptom)) return record;
    }
  }
  return nullptr;
}

bool Observation::has_judged_output() const {
  const Record& last = *records.back();
  if (last.verdict == Verdict::ok) return true;
  return is_finding(last.verdict) && !signs_in(last).front().symptom.is_stop();
}

Answer Observation::answer(const Symptom& symptom, std::optional<size_t> sequence) const {
  if (record_with(symptom, sequence) != nullptr) return Answer::yes;
  if (records.front()->verdict == Verdict::skip) return Answer::no;
  if (!has_judged_output()) return Answer::hidden;
  if (symptom.is_stop()) return Answer::no;
  const auto is_there = [&](const Sign& sign) { return !sequence || sign.sequence == sequence; };
  return std::ranges::any_of(signs_in(*records.back()), is_there) ? Answer::hidden : Answer::no;
}

Examiner::Examiner(const CaseSpace& space, RunCases run, std::optional<BinaryVersion> before,
                   std::optional<Status> lone_status)
    : space_(space), run_(std::move(run)), before_(std::move(before)), lone_status_(lone_status) {}

std::vector<Age> Examiner::ages() const {
  if (before_) return {Age::now, Age::before};
  return {Age::now};
}

std::optional<Case> Examiner::without_obstacle(const Case& c, const Record& record) const {
  if (!is_finding(record.verdict)) return std::nullopt;
  Case next = c;
  if (is_from_sim_check(record)) {
    next.sim_checks.clear();
  } else if (is_stray_read(record) && has_guards(c.placement) && !is_from_wild_page(record)) {
    if (next.guard.empty()) next.guard = record.tensors;
    const bool was_guarded = std::erase(next.guard, record.fault->buffer) > 0;
    if (!was_guarded || next.guard.empty()) next.guard = {"none"};
    if (!record.fault->buffer.empty() && !was_guarded) return std::nullopt;
  }
  const std::optional<Case> admitted = space_.admit(next);
  return admitted == c ? std::nullopt : admitted;
}

void Examiner::prefetch(const std::vector<Case>& cases) {
  struct Step {
    Key key;
    Case c;
  };
  std::vector<Step> steps;
  for (const Case& c : cases) {
    for (const Age age : ages()) {
      const Key key{case_command(c), age};
      if (observations_.try_emplace(key).second) steps.push_back({key, c});
    }
  }
  while (!steps.empty()) {
    std::vector<Case> asked;
    asked.reserve(steps.size());
    for (const Step& step : steps)
      asked.push_back(step.key.second == Age::now ? step.c : on_version(step.c, *before_));
    const std::vector<const Record*> records = run_(asked);
    std::vector<Step> next;
    for (size_t i = 0; i < steps.size(); ++i) {
      observations_[steps[i].key].records.push_back(records[i]);
      if (auto c = without_obstacle(steps[i].c, *records[i])) next.push_back({steps[i].key, *c});
    }
    steps = std::move(next);
  }
}

const Observation& Examiner::observe(const Case& c, Age age) {
  prefetch({c});
  return observations_.at({case_command(c), age});
}

bool Examiner::was_always_stopped() {
  const Case plain = space_.example(space_.qlens().front());
  return !observe(plain, Age::before).has_judged_output() &&
         observe(plain, Age::now).has_judged_output();
}

std::optional<Trail> Examiner::trail_of(const Case& c, Age age, const Sign& sign) {
  if (!before_) return Trail{sign.symptom, lone_status_};
  const Observation& other = observe(c, age == Age::now ? Age::before : Age::now);
  const Answer there = other.answer(sign.symptom, sign.sequence);
  if (age == Age::before) {
    if (there != Answer::no) return std::nullopt;
    return Trail{sign.symptom, Status::fixed};
  }
  // Rows that could not be judged before are no regression, but another way to stop is one.
  const bool is_other_stop = there == Answer::hidden && sign.symptom.is_stop() &&
                             is_finding(other.records.back()->verdict) && !was_always_stopped();
  return Trail{sign.symptom, there == Answer::no || is_other_stop ? Status::added : Status::same};
}

Answer Examiner::answer(const Trail& trail, const Case& c, std::optional<size_t> sequence) {
  const Observation& own = observe(c, trail.age());
  const Answer shown = own.answer(trail.symptom, sequence);
  if (shown != Answer::yes) return shown;
  for (const Sign& sign : signs_in(*own.record_with(trail.symptom, sequence))) {
    if (sequence && sign.sequence && sign.sequence != sequence) continue;
    const std::optional<Trail> found = trail_of(c, trail.age(), sign);
    if (found && found->is_like(trail)) return Answer::yes;
  }
  return Answer::hidden;
}

}  // namespace pa::sweep::audit
