#pragma once

namespace pa {

/// What changes how a run goes about its work, and never its verdict.
struct RunOptions {
  int threads = 0;
  bool dry_run = false;
  bool coverage = false;
  bool explains = true;  ///< On sim, a call runs again with every check, and under other schedules.
};

}  // namespace pa
