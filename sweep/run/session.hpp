// Fills a result folder: starts or resumes it, and stores each cell as it ends.
#pragma once

#include <map>
#include <set>

#include "sweep/run/earlier_files.hpp"
#include "sweep/run/scheduler.hpp"
#include "sweep/store/folder.hpp"
#include "sweep/store/sweep.hpp"

namespace pa::sweep {

class Session {
 public:
  /// Throws UsageError when the folder has results and `resume` is not set, or when they come from
  /// another matrix, another shard or other files than `info` names.
  Session(const Plan& plan, const std::string& folder, RunInfo info, bool resume);

  size_t unfinished() const;

  /// Runs the cells that have no record, or one of an interrupted attempt. Throws, before any does,
  /// when a file is not the one that earlier cells ran.
  void run(const Launcher& launcher, const Resources& resources, bool with_positive_controls);
  /// Takes over the records of cells that have none here, and their logs.
  void merge(const std::string& other_folder);
  /// Adds to run.json, and to `stored`, the kernels and devices that were seen and the files that
  /// are no longer as they were at the start.
  void finish(Sweep& stored);

 private:
  void resume_from_folder();
  void run_positive_controls(Scheduler& scheduler, std::span<const size_t> cells);
  void store(size_t cell, const Result& result);
  void append(size_t cell, Json record, const Outcome& outcome);
  void write_log(size_t cell, const std::string& text) const;
  void settle_journal();

  const Plan& plan_;
  Folder folder_;
  RunInfo info_;
  std::vector<bool> finished_;
  std::map<size_t, std::string> interrupted_;  ///< By cell, the record of such an attempt.
  EarlierFiles earlier_files_;
};

}  // namespace pa::sweep
