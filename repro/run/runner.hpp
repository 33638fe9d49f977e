// One case from start to verdict: binary and description, tensors, placement, launch, check.
#pragma once

#include "repro/run/listener.hpp"

namespace pa {

/// What changes how a run goes about its work, and never its result.
struct RunOptions {
  int threads = 0;
  bool dry_run = false;
};

/// Throws only UsageError. Everything else is a verdict.
Record run_case(const Case& c, const RunOptions& options, RunListener& listener);

}  // namespace pa
