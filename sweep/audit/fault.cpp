#include "sweep/audit/fault.hpp"

#include <algorithm>
#include <functional>

namespace pa::sweep::audit {

Tier KnownFault::tier() const {
  return conditions.empty() ? Tier::ordinary
                            : std::ranges::max(conditions, {}, &Condition::tier).tier;
}

bool KnownFault::needs(std::string_view key) const {
  return std::ranges::count(conditions, key, &Condition::key) > 0;
}

const Record& KnownFault::record(Examiner& examiner) const {
  return *examiner.observe(smallest, trail.age()).record_with(trail.symptom);
}

bool KnownFault::reaches(SeqLen sequence) const {
  return lengths.contains(sequence.kv) && (qlens.empty() || qlens.contains(sequence.q));
}

bool KnownFault::explains(const CaseSpace& space, const Sighting& sighting) const {
  if (!trail.is_like(sighting.trail)) return false;
  // A stop names no sequence, and the last is the one that lies against the guards.
  const Batch batch = sighting.c.batch(0);
  if (!reaches(batch.at(sighting.sequence.value_or(batch.size() - 1)))) return false;
  Conditions needed = conditions;
  std::erase_if(needed, std::mem_fn(&Condition::comes_by_chance));
  if (!includes(conditions_of(space, sighting.c), needed)) return false;
  if (!first_page) return true;
  const int64_t id = sighting.c.page_ids.ids.at(0);
  if (first_page->bytes == 0) return id >= first_page->id;
  return id * space.page_stride(sighting.c).second >= first_page->bytes;
}

bool KnownFault::is_like(const KnownFault& other) const {
  const auto page_text = [](const KnownFault& it) {
    return it.first_page ? it.first_page->text : "";
  };
  return trail.is_like(other.trail) && includes(conditions, other.conditions) &&
         includes(other.conditions, conditions) && lengths.is_like(other.lengths) &&
         page_text(*this) == page_text(other);
}

}  // namespace pa::sweep::audit
