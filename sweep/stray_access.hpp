// What the audit and triage both ask of a memory fault.
#pragma once

#include <string>

#include "repro/case/record.hpp"
#include "repro/case/spelling.hpp"

namespace pa::sweep {

inline bool is_memory_fault(const Record& record) {
  return record.verdict == Verdict::crash && record.fault &&
         record.fault->kind == Fault::Kind::memory;
}

/// "reads", "writes", or "reaches" where the device does not tell.
inline std::string verb_of(const Fault& fault) {
  return fault.access ? name_of(*fault.access) + "s" : "reaches";
}

}  // namespace pa::sweep
