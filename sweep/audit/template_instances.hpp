// A library has hundreds of instances of one C++ template, and each is code of its own.
#pragma once

#include "sweep/audit/case_space.hpp"

namespace pa::sweep::audit {

/// The instances that none of `cases` starts with.
std::set<std::string> instances_missed_by(const CaseSpace& space, const std::vector<Case>& cases);

/// For each of `wanted` that some types and sizes select, `usual` with those.
std::vector<Case> cases_for_instances(const CaseSpace& space, const Case& usual,
                                      std::set<std::string> wanted);

}  // namespace pa::sweep::audit
