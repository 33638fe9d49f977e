// `--slurm`: the shards of a sweep as a job array.
#pragma once

#include "sweep/run/session.hpp"

namespace pa::sweep {

struct SlurmOptions {
  int64_t shards = 0;                    ///< 0 is chosen by the number of cells.
  std::vector<std::string> sbatch_args;  ///< Such as "--gpus=1".
  std::vector<std::string> run_args;     ///< For the `pa-sweep run` of each task.
};

/// Submits the array, waits for it and merges what it finished into the session's folder, which
/// the nodes must see under the same path. Throws Interrupted after cancelling the job.
void run_on_slurm(Session& session, const SlurmOptions& options);

}  // namespace pa::sweep
