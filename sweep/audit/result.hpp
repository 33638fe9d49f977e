// What an audit found in one binary. It is stored as it is, and every report is made from these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "repro/case/coverage.hpp"
#include "repro/case/spelling.hpp"
#include "support/json.hpp"

namespace pa::sweep::audit {

/// What it takes to reach a fault, in the order of a report.
enum class Tier { ordinary, padding, poison, huge_cache };

/// Against the binary at `--since`.
enum class Status { added, fixed, same };

std::span<const Spelling> spellings_like(Tier);
std::span<const Spelling> spellings_like(Status);

struct Finding {
  std::string label;    ///< The verdict of `command`.
  std::string reason;   ///< All that is known of it, in one line.
  std::string command;  ///< It fails on the binary that has the fault.
  std::optional<Status> status;
  Tier tier = Tier::ordinary;
  /// The same in each binary that has this fault: the kind of symptom, and `trigger`.
  std::string fault;
  std::string effect;      ///< "reads past Q"
  std::string trigger;     ///< "at ctx 241..255"
  bool is_unused = false;  ///< No caller runs the binary.

  /// True when it makes the audit exit with 1.
  bool counts() const { return status.value_or(Status::added) == Status::added; }
};

/// The kind of a hazard that another schedule shows.
constexpr const char* schedule_hazard = "schedule";

/// A place in the code that counts on timing, or a schedule under which a case fails.
struct Hazard {
  std::string kind;
  std::string pc;  ///< In the binary that has it. Empty where a schedule does not show one.
  std::string text;
  std::optional<Status> status;
  // Only for the kind `schedule_hazard`.
  std::string schedule;
  std::string command;

  /// True when it makes the audit exit with 1.
  bool counts() const { return status == Status::added; }
  bool has_changed() const { return counts() || status == Status::fixed; }
};

/// Over the cases that pass both before and now.
struct OutputChange {
  int64_t compared = 0;
  int64_t changed = 0;  ///< Those whose output has other bits.
  /// The largest error, as a share of its limit.
  double error_before = 0;
  double error_now = 0;
};

struct BinaryResult {
  std::string path;
  std::string arch;
  std::string sha256;
  bool has_family = true;  ///< Without one, only its hazards are sought.
  std::string kernel;      ///< As `--symbol` takes it, where the file has several families.
  std::string device;
  bool is_simulated = false;
  int64_t cases = 0;  ///< Those that reached a verdict, without the runs that follow a finding up.
  Coverage coverage;
  std::vector<Finding> findings;
  std::vector<Hazard> hazards;
  std::optional<OutputChange> output;
  std::vector<std::string> notes;
  std::string problem;  ///< Why it was not judged, or not in full.

  /// The path, and which kernel of it.
  std::string label() const { return kernel.empty() ? path : path + ": " + kernel; }
  bool was_audited() const { return cases > 0 || !findings.empty(); }
  bool has_new_hazard() const;
  /// Of its instructions, that ran. Only sim can tell.
  std::optional<double> share() const;
};

/// "1 binary", "107 binaries".
std::string binaries_text(int64_t count);

Json result_to_json(const BinaryResult& result);
/// Throws on damage.
BinaryResult result_from_json(const Json& object);

}  // namespace pa::sweep::audit
