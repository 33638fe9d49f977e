// The part of a stored record that reports need, read fast enough for a million of them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "repro/case/record.hpp"
#include "repro/case/signature.hpp"
#include "sweep/matrix/plan.hpp"

namespace pa::sweep {

/// What ran, and where. Outcomes share one copy.
struct Setting {
  KernelIdentity kernel;
  DeviceIdentity device;
  std::vector<KernelIdentity> binaries;
  FileHashes files;
  std::string caution;
};

struct Outcome {
  CellId id = 0;
  Verdict verdict = Verdict::error;  ///< Of a flaky cell, its finding.
  bool flaky = false;
  bool compared_nothing = false;  ///< Its output was to be checked, and had no row.
  Signature signature;
  std::string label;
  std::string reason;
  std::string detail;  ///< What pa-repro prints for people; empty when OK.
  std::string command;
  std::string expected;  ///< The verdict that a positive control must give.
  double seconds = 0;
  std::shared_ptr<const Setting> setting;
  std::shared_ptr<const StressReport> stress;  ///< Null for a cell with no flag of stress.
  /// Where the whole record is.
  size_t folder = 0;
  uint64_t offset = 0;
  uint64_t length = 0;

  /// "CRASH", "FLAKY", ...
  std::string_view kind() const { return flaky ? "FLAKY" : verdict_name(verdict); }
  /// Of several outcomes, the highest is the one to show.
  int severity() const;
  /// True when the process was killed from outside, or lost its GPU.
  bool was_interrupted() const;
};

struct RecordFile {
  std::vector<Outcome> outcomes;
  Coverage coverage;                   ///< Of them all.
  std::vector<int64_t> damaged_lines;  ///< From 1.
  bool torn = false;                   ///< The last line was cut short, and is left out.
};

/// A missing file has no records. Throws UsageError for a schema from a later release.
RecordFile read_records(const std::string& path);

/// "sim (simulated on the CPU)", "cuda:0 (NVIDIA H200, driver 580)".
std::string device_text(const DeviceIdentity& device);

}  // namespace pa::sweep
