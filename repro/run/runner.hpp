// One case from start to verdict: binary and description, tensors, placement, launch, check.
#pragma once

#include "repro/run/listener.hpp"
#include "repro/run/run_options.hpp"

namespace pa {

/// Throws only UsageError. Everything else is a verdict.
Record run_case(const Case& c, const RunOptions& options, RunListener& listener);

}  // namespace pa
