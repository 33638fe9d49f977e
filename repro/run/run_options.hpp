#pragma once

namespace pa {

/// What changes how a run goes about its work, and never its verdict.
struct RunOptions {
  int threads = 0;
  bool dry_run = false;
  bool coverage = false;
  bool explains = true;  ///< The cause of a finding is looked for, which can take more runs.
};

}  // namespace pa
