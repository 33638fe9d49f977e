// Judges a call's outputs. The rows of a sequence with no context are not judged, and those of one
// that the kernel does not compute must be as they were.
#pragma once

#include <optional>
#include <string>

#include "repro/attention/call.hpp"
#include "repro/case/verdict.hpp"

namespace pa {

struct Judgement {
  std::optional<Failure> failure;
  Checked checked;  ///< Its error and limit are those of the row that came nearest to failing.
};

/// The checksum of the output goes on from `earlier_crc`. Throws ToolError when the inputs
/// themselves make the reference infinite or NaN.
Judgement judge_output(const Call& call, CheckLevel level, uint32_t earlier_crc, int threads);

/// What each output should hold, in fp32, with zeros for the rows that are not judged.
Tensors reference_outputs(const Call& call, int threads);

}  // namespace pa
