// Judges a call's outputs. The rows of a sequence with no context are not judged, and those of one
// that the kernel does not compute must be as they were.
#pragma once

#include <optional>

#include "repro/attention/call.hpp"
#include "repro/case/verdict.hpp"

namespace pa {

struct Judgement {
  std::optional<Failure> failure;
  Checked checked;    ///< Its error and limit are those of the row that came nearest to failing.
  int64_t bytes = 0;  ///< Those that its checksum covers.
};

/// Throws ToolError when the inputs themselves make the reference infinite or NaN.
Judgement judge_output(const Call& call, CheckLevel level, int threads);

/// Adds a call's rows and checksum to those of the calls before it. The error and the limit become
/// those that came nearer to failing.
void add_checked(std::optional<Checked>& total, const Judgement& call);

/// What each output should hold, in fp32, with zeros for the rows that are not judged.
Tensors reference_outputs(const Call& call, int threads);

}  // namespace pa
