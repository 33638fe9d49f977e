// `--slurm`: the shards of a sweep or an audit as a job array.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace pa::sweep {

// Unless the number of shards is given.
constexpr int64_t cells_per_shard = 50;
constexpr int64_t binaries_per_shard = 8;

struct SlurmOptions {
  int64_t shards = 0;                    ///< 0 is chosen by the number of cells or binaries.
  std::vector<std::string> sbatch_args;  ///< Such as "--gpus=1".
  std::vector<std::string> run_args;     ///< For the pa-sweep of each task.
};

/// A sweep or an audit.
struct SlurmWork {
  std::string folder;
  std::vector<std::string> command;  ///< The words after `pa-sweep` that run all of it.
  int64_t items = 0;                 ///< Its cells or binaries.
  int64_t items_per_shard = 1;       ///< Unless the number of shards is given.
  std::function<size_t()> unfinished;
  std::function<void(const std::string& shard_folder)> merge;
};

/// Submits the array, waits for it and merges what it finished into the work's folder, which
/// the nodes must see under the same path. Throws Interrupted after cancelling the job.
void run_on_slurm(const SlurmWork& work, const SlurmOptions& options);

}  // namespace pa::sweep
