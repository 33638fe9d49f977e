#pragma once

#include <string>

#include "repro/case/record.hpp"

namespace pa::sweep {

/// The instructions around the record's pc, with that one marked. Empty when the record has no pc,
/// the binary is not at hand, or no llvm-objdump on this machine knows its target.
std::string disassembly_around_fault(const Record& record);

}  // namespace pa::sweep
