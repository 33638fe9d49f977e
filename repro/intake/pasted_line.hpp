// The shape of a case, from a line as people type it: in a report, a log, code or a command. The
// line is only read. docs/pasting.md says what it may hold.
#pragma once

#include <string_view>

#include "repro/case/case.hpp"
#include "repro/intake/reading.hpp"

namespace pa {

/// `typed` has the flags, which override the line, and `known` those and what files have said.
/// Throws UsageError when the line contradicts itself, or leaves a doubt that no flag settles.
Reading read_pasted_line(std::string_view line, const Case& typed, const Case& known);

}  // namespace pa
