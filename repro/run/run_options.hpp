#pragma once

namespace pa {

/// What changes how a run goes about its work, and never its verdict.
struct RunOptions {
  int threads = 0;
  bool dry_run = false;
  bool coverage = false;
  bool explains = true;         ///< The cause of a finding is looked for, which can take more runs.
  bool host_inputs = false;     ///< The service kernels are not used.
  bool judges_in_turn = false;  ///< Each call is judged before the next starts.
};

}  // namespace pa
