// From the cases that fail to the distinct faults behind them.
//
// Each symptom of each sequence is a sighting. One that a known fault explains costs nothing. Any
// other is reduced to its plainest case, whose range is then measured, and that is either a fault
// not seen before or more of a known one. Ordinary cases come first, so that their faults are known
// by the time that the same symptoms turn up under poison or in a huge cache.
#pragma once

#include "sweep/audit/fault.hpp"

namespace pa::sweep::audit {

struct FaultSearch {
  std::vector<KnownFault> faults;
  bool gave_up = false;  ///< There were too many to follow each up.
};

FaultSearch search_faults(Examiner& examiner, const std::vector<Case>& cases);

}  // namespace pa::sweep::audit
