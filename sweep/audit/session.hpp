// Fills an audit's result folder: starts or resumes it, and stores each binary as it ends.
#pragma once

#include <unordered_map>

#include "sweep/audit/store.hpp"
#include "sweep/run/scheduler.hpp"

namespace pa::sweep::audit {

class Session {
 public:
  /// Throws UsageError when the folder has results and `resume` is not set, or when they come from
  /// another audit or another shard.
  Session(Outline outline, const std::string& folder, RunInfo info, bool resume);

  /// The binaries of its shard that have no result, or one with a problem.
  std::vector<size_t> unfinished() const;

  /// `subjects` are those of the outline.
  void run(const std::vector<Subject>& subjects, const LaunchOptions& launch, Resources resources,
           bool with_positive_controls);
  /// Takes over the binaries that are unfinished here, with their records and logs.
  void merge(const std::string& other_folder);

 private:
  void resume_from_folder();

  Outline outline_;
  Folder folder_;
  RunInfo info_;
  std::unordered_map<CellId, Outcome> stored_;  ///< The records of earlier runs.
  std::set<CellId> merged_;
};

}  // namespace pa::sweep::audit
