// The cases that every binary gets. They follow from its description alone.
#pragma once

#include "sweep/audit/case_space.hpp"

namespace pa::sweep::audit {

struct NamedCase {
  std::string name;
  Case c;
};

std::vector<Case> cases_of(const std::vector<NamedCase>& named);

/// One sequence at each query length. They are quick, even for a kernel that never ends.
std::vector<NamedCase> opening_cases(const CaseSpace& space);
/// The opening cases and then all the others, each once, from the most ordinary to the least.
std::vector<NamedCase> all_cases(const CaseSpace& space);

/// Those that run under each schedule.
std::vector<NamedCase> schedule_cases(const CaseSpace& space);

}  // namespace pa::sweep::audit
