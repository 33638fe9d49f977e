// The two files that say what a result folder holds: matrix.json and run.json.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sweep/matrix/plan.hpp"

namespace pa::sweep {

constexpr int folder_schema = 1;

/// Where, when and with what a sweep ran.
struct RunInfo {
  std::string tool;
  std::string started;  ///< UTC, in ISO 8601.
  std::string command;
  std::string host;
  std::string system;
  Shard shard;
  /// The variables that steer GPU runtimes.
  std::map<std::string, std::string> environment;
  /// The SHA-256 of each file on disk that cells depend on, by path.
  std::map<std::string, std::string> files;
  std::vector<KernelIdentity> kernels;
  std::vector<DeviceIdentity> devices;
  std::vector<std::string> incidents;  ///< Such as a GPU that was given up.
};

/// This machine, now.
RunInfo describe_machine();

std::string run_info_to_json(const RunInfo& info);
std::string matrix_to_json(const Matrix& matrix);
/// Both throw UsageError on damage, and on a schema from a later release.
RunInfo read_run_info(const std::string& path);
Matrix read_stored_matrix(const std::string& path);

/// True when both ask for the same work. Which GPUs share it may differ.
bool same_work(const Matrix& a, const Matrix& b);

}  // namespace pa::sweep
