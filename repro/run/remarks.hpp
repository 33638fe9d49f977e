// What a record says about the gap between the case as asked for and the case as run.
#pragma once

#include "repro/case/record.hpp"

namespace pa {

/// Puts in `record.resolved` what `fp8` and each `auto` stood for, and in `record.notes` what was
/// asked for and could have no effect.
void remark_on(const Case& resolved, Record& record);

}  // namespace pa
