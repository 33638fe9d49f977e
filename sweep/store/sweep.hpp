// A sweep as it is stored, with its shards merged.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sweep/store/outcome.hpp"
#include "sweep/store/run_info.hpp"

namespace pa::sweep {

struct Sweep {
  Plan plan;
  std::vector<std::string> folders;
  std::vector<RunInfo> runs;                     ///< One for each folder.
  std::vector<std::optional<Outcome>> outcomes;  ///< One for each cell; nothing for a missing one.
  std::vector<Outcome> positive_controls;
  Coverage coverage;

  /// Those of the outcomes, each once.
  std::set<const Setting*> settings() const;
  std::vector<KernelIdentity> kernels() const;
  std::vector<DeviceIdentity> devices() const;
  /// The line that reruns a cell, finished or not.
  std::string command(size_t cell) const;
};

/// Each path is a result folder, its results.jsonl, or a folder of shards. Throws UsageError.
std::vector<std::string> result_folders(const std::vector<std::string>& paths);
/// Each distinct one once.
std::vector<Outcome> positive_controls_in(const std::vector<std::string>& folders);

/// The paths are as for result_folders(), and all must come from one matrix. Throws UsageError.
Sweep load_sweep(const std::vector<std::string>& paths);
/// For a caller that has the plan already.
Sweep load_sweep(Plan plan, const std::vector<std::string>& folders);

}  // namespace pa::sweep
