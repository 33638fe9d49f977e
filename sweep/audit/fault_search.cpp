#include "sweep/audit/fault_search.hpp"

#include <algorithm>
#include <deque>
#include <functional>

#include "sweep/audit/ranging.hpp"
#include "sweep/audit/reduction.hpp"

namespace pa::sweep::audit {
namespace {

/// For each status. A binary that is broken throughout would otherwise be followed up for minutes.
constexpr int most_follow_ups = 30;

class Searcher {
 public:
  explicit Searcher(Examiner& examiner) : examiner_(examiner), space_(examiner.space()) {}

  FaultSearch run(const std::vector<Case>& cases) {
    waiting_.assign(cases.begin(), cases.end());
    for (; !waiting_.empty(); waiting_.pop_front()) {
      for (const Sighting& sighting : sightings_in(waiting_.front())) {
        const KnownFault* fault = account_for(sighting);
        if (fault != nullptr && sighting.trail.symptom.is_stop()) judge_the_rest(sighting, *fault);
      }
    }
    drop_races_that_are_causes();
    drop_repeats_at_other_sizes();
    return std::move(found_);
  }

 private:
  std::vector<Sighting> sightings_in(const Case& c) {
    std::vector<Sighting> sightings;
    for (const Age age : examiner_.ages()) {
      for (const Record* record : examiner_.observe(c, age).records) {
        for (const Sign& sign : signs_in(*record)) {
          if (const auto trail = examiner_.trail_of(c, age, sign))
            sightings.push_back({*trail, c, sign.sequence});
        }
      }
    }
    return sightings;
  }

  const KnownFault* explanation_of(const Sighting& sighting) {
    for (const KnownFault& fault : found_.faults) {
      // One that needs several sequences has no range of lengths, so it fits any row of any batch.
      if (fault.explains(space_, sighting) && !(fault.needs("batch") && fails_alone(sighting)))
        return &fault;
    }
    return nullptr;
  }

  bool fails_alone(const Sighting& sighting) {
    if (!sighting.sequence) return false;
    const SeqLen sequence = sighting.c.batch(0).at(*sighting.sequence);
    const std::optional<Case> alone = space_.admit(with_batch(sighting.c, {sequence}));
    return alone && examiner_.answer(sighting.trail, *alone) == Answer::yes;
  }

  const KnownFault* account_for(const Sighting& sighting) {
    if (const KnownFault* known = explanation_of(sighting)) return known;
    if (++follow_ups_[sighting.trail.status] > most_follow_ups) {
      found_.gave_up = true;
      return nullptr;
    }
    const Case reduced = reduce(examiner_, sighting.trail, sighting.c, sighting.sequence);
    if (const KnownFault* known = explanation_of({sighting.trail, reduced})) return known;

    KnownFault fault = measure_fault(examiner_, sighting.trail, reduced, found_.faults);
    for (KnownFault& known : found_.faults) {
      if (!known.is_like(fault)) continue;
      known.lengths.widen(fault.lengths);
      if (!known.qlens.empty()) known.qlens.insert(batch_of(reduced).back().q);
      return &known;
    }
    return &found_.faults.emplace_back(std::move(fault));
  }

  /// A stop ends the call for every sequence, so those that the fault does not reach run again.
  void judge_the_rest(const Sighting& sighting, const KnownFault& fault) {
    const Batch batch = batch_of(sighting.c);
    const Batch culprits = batch_of(fault.smallest);
    const bool needs_shape = fault.conditions.empty() || !fault.lengths.is_any();
    Batch rest = batch;
    std::erase_if(rest, [&](SeqLen each) {
      return needs_shape ? fault.reaches(each) : each == culprits.back();
    });
    const bool was_judged = examiner_.observe(sighting.c, sighting.trail.age()).has_judged_output();
    if (rest.empty() || rest == batch || (was_judged && rest.size() > 4)) return;
    const std::optional<Case> c = space_.admit(with_batch(sighting.c, rest));
    if (c && batch_of(*c).size() < batch.size()) waiting_.push_back(*c);
  }

  /// Stops at one instruction that need the same, but for sizes, are one fault.
  void drop_repeats_at_other_sizes() {
    const std::vector<KnownFault> all = found_.faults;
    const auto pc_of = [&](const KnownFault& fault) {
      return fault.record(examiner_).fault.value_or(Fault()).pc;
    };
    std::erase_if(found_.faults, [&](const KnownFault& fault) {
      Conditions rest = fault.conditions;
      const bool has_sizes = std::erase_if(rest, std::mem_fn(&Condition::is_size)) > 0;
      if (!has_sizes || !fault.trail.symptom.is_stop() || pc_of(fault).empty()) return false;
      return std::ranges::any_of(all, [&](const KnownFault& other) {
        return other.trail.is_like(fault.trail) && includes(rest, other.conditions) &&
               pc_of(other) == pc_of(fault);
      });
    });
  }

  /// A race that makes the output wrong is one fault, whose finding names the race.
  void drop_races_that_are_causes() {
    std::vector<std::optional<Status>> with_harm;
    for (const KnownFault& fault : found_.faults) {
      if (fault.trail.symptom.is_stop() || fault.tier() != Tier::ordinary) continue;
      const Record& record = fault.record(examiner_);
      if (record.fault && record.fault->kind == Fault::Kind::lds_race)
        with_harm.push_back(fault.trail.status);
    }
    std::erase_if(found_.faults, [&](const KnownFault& fault) {
      return fault.trail.symptom.signature.fault == Fault::Kind::lds_race &&
             std::ranges::count(with_harm, fault.trail.status) > 0;
    });
  }

  Examiner& examiner_;
  const CaseSpace& space_;
  std::deque<Case> waiting_;
  std::map<std::optional<Status>, int> follow_ups_;
  FaultSearch found_;
};

}  // namespace

FaultSearch search_faults(Examiner& examiner, const std::vector<Case>& cases) {
  return Searcher(examiner).run(cases);
}

}  // namespace pa::sweep::audit
