// Fills a result folder: starts or resumes it, and stores each cell as it ends.
#pragma once

#include "sweep/run/scheduler.hpp"
#include "sweep/store/folder.hpp"

namespace pa::sweep {

class Session {
 public:
  /// Throws UsageError when the folder has results and `resume` is not set, or when they come from
  /// another matrix, another shard or other files than `info` names.
  Session(const Plan& plan, const std::string& folder, RunInfo info, bool resume);

  const Plan& plan() const { return plan_; }
  Folder& folder() { return folder_; }
  size_t unfinished() const;

  /// Runs the cells that have no record. Throws UsageError, before any does, when a binary is not
  /// the one that earlier cells ran.
  void run(const Launcher& launcher, const Resources& resources, bool with_positive_controls);
  /// Takes over the records of cells that have none here, and their logs.
  void merge(const std::string& other_folder);
  /// Adds the kernels and devices that were seen to run.json.
  void describe(std::vector<KernelIdentity> kernels, std::vector<DeviceIdentity> devices);

 private:
  void resume_from_folder();
  void check_binaries(Scheduler& scheduler) const;
  void run_positive_controls(Scheduler& scheduler, std::span<const size_t> cells);
  void store(size_t cell, const Result& result);

  const Plan& plan_;
  Folder folder_;
  RunInfo info_;
  std::vector<bool> finished_;
  /// For each binary that earlier cells ran, one of those cells.
  std::map<std::string, std::pair<size_t, KernelIdentity>> earlier_binaries_;
};

}  // namespace pa::sweep
