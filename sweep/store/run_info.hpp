// run.json: where, when and with what a result folder's sweep ran.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sweep/matrix/plan.hpp"

namespace pa::sweep {

struct RunInfo {
  std::string tool;
  std::string started;  ///< UTC, in ISO 8601.
  std::string command;
  std::string host;
  std::string system;
  Shard shard;
  /// The variables that steer GPU runtimes.
  std::map<std::string, std::string> environment;
  FileHashes files;  ///< Those on disk that cells depend on, as they were at the start.
  std::set<std::string> replaced;  ///< Files and binaries that were later seen to differ.
  std::vector<KernelIdentity> kernels;
  std::vector<DeviceIdentity> devices;
  std::vector<std::string> incidents;  ///< Such as a GPU that was given up.

  /// Each once, with the name of the shard's host.
  void add_incidents_of(const RunInfo& other_shard);
};

/// This machine, now.
RunInfo describe_machine();

std::string run_info_to_json(const RunInfo& info);
/// Throws UsageError on damage, and on a schema from a later release.
RunInfo read_run_info(const std::string& path);

}  // namespace pa::sweep
