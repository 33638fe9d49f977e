// How a case differs from the plainest one. For a case that cannot be shrunk, that is what its
// fault needs.
#pragma once

#include "sweep/audit/case_space.hpp"
#include "sweep/audit/result.hpp"

namespace pa::sweep::audit {

struct Condition {
  std::string key;   ///< Equal where two cases are alike in this.
  std::string text;  ///< To follow "with". Empty for one that another condition implies.
  Tier tier = Tier::ordinary;
  bool is_size = false;  ///< Of pages or heads. It moves the lengths at which a fault shows.
  bool comes_by_chance = false;  ///< Any case may have it without asking.
};

using Conditions = std::vector<Condition>;

/// Lengths are no conditions, and nor are the flags that only help to see a fault, such as guards.
Conditions conditions_of(const CaseSpace& space, const Case& c);

/// True when `all` has each of `some`.
bool includes(const Conditions& all, const Conditions& some);

}  // namespace pa::sweep::audit
