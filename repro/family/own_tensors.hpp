// Makes the tensors that a family adds to a call: those of its host steps, and its scratch.
#pragma once

#include "repro/family/call_plan.hpp"

namespace pa {

/// Returns the tensors that the launches take. Throws ToolError for one that is larger than memory.
Tensors add_own_tensors(const CallPlan& plan, Call& call);

}  // namespace pa
