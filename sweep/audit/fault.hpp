// One fault of one binary: its plainest case, what it needs, and how far it reaches.
#pragma once

#include <set>

#include "sweep/audit/boundaries.hpp"
#include "sweep/audit/conditions.hpp"
#include "sweep/audit/length_range.hpp"

namespace pa::sweep::audit {

/// One sequence of a case, with a symptom.
struct Sighting {
  Trail trail;
  Case c;
  std::optional<size_t> sequence;
};

struct KnownFault {
  Trail trail;
  Case smallest;
  Conditions conditions;
  LengthRange lengths;
  std::set<int64_t> qlens;  ///< Empty for any.
  std::optional<PageBoundary> first_page;

  Tier tier() const;
  /// True when it has the condition with this key.
  bool needs(std::string_view key) const;
  /// The record of `smallest` that shows it.
  const Record& record(Examiner& examiner) const;
  /// True when a sequence of these lengths has the fault, given its conditions.
  bool reaches(SeqLen sequence) const;
  /// True when it is no surprise, so that it need not be followed up.
  bool explains(const CaseSpace& space, const Sighting& sighting) const;
  /// True when `other` is this fault, as seen at another query length or in another case.
  bool is_like(const KnownFault& other) const;
};

}  // namespace pa::sweep::audit
