// A case from what its user has at hand: a model's file, a server's log, a line from a report.
//
// Each is read into ordinary flags, so every command takes them alike, and no record or resumed
// sweep depends on them. The line overrides the log, the log the model, and typed flags all three.
#pragma once

#include <vector>

#include "support/command_line.hpp"

namespace pa {

/// `--model`, `--tp` and `--log`.
std::vector<Option> intake_options();

enum class Purpose {
  one_case,  ///< The operands are a pasted line.
  sweep,
  audit,  ///< It chooses its own shapes, so a log's grid pins none.
};

/// With flags in place of those options and of a pasted line. Logs how each was read, and for one
/// case what is assumed. Throws UsageError.
Arguments with_intake(Arguments arguments, Purpose purpose);

}  // namespace pa
