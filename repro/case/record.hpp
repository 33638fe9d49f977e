// The result of one case: what `pa-repro --json` prints and what a sweep stores.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "repro/case/case.hpp"
#include "repro/case/coverage.hpp"
#include "repro/case/identity.hpp"
#include "repro/case/verdict.hpp"
#include "support/json.hpp"

namespace pa {

constexpr int record_schema = 1;

/// How a case with a flag of stress went.
struct StressReport {
  int64_t calls = 0;                             ///< That were launched.
  std::optional<int64_t> graphs;                 ///< That were captured.
  std::optional<int64_t> refused_shapes;         ///< Of `--mix`, that the kernel does not take.
  std::optional<std::array<int64_t, 2>> window;  ///< Its first and last call, at a finding.
  std::optional<bool> needs_overlap;             ///< Known once the window has been replayed.
  std::string command;                           ///< Serialised, and it fails too.
};

struct Record {
  Verdict verdict = Verdict::error;
  std::optional<int64_t> call;  ///< The call at fault, from 0.
  std::string reason;
  Case c;  ///< As it was asked for, with what `--fit` chose.
  /// What `auto` and `fp8` stood for, by field key.
  std::map<std::string, std::string> resolved;
  KernelIdentity kernel;  ///< That of the call and launch at fault, or else of the last call.
  /// Each binary that the whole case needs, in order of first use, with no symbol. Records of
  /// release 0.1 lack them, so ask all_binaries().
  std::vector<KernelIdentity> binaries;
  FileHashes files;  ///< Those of `--abi` and `--load`.
  DeviceIdentity device;
  std::optional<Fault> fault;
  std::optional<Mismatch> mismatch;
  std::optional<Checked> checked;
  std::optional<StressReport> stress;
  /// Only between a worker and its supervisor: the first and the last of the calls that had ended
  /// and had not been judged when the call in flight started.
  std::optional<std::array<int64_t, 2>> unjudged;
  Coverage coverage;  ///< From `--coverage`.
  /// By tensor, the bytes between it and its guard, where alignment left some. Reads there pass.
  std::map<std::string, int64_t> blind_spots;
  std::vector<std::string> tensors;  ///< Those of the last launch, as `--guard` takes them.
  std::vector<std::string> notes;
  /// Why a finding may be the fault of the case, and not of the kernel. A finding notes it too.
  std::string caution;
  std::string unused;  ///< Why the binary's own project never launches it. A finding notes it too.
  std::string plan;    ///< From `--dry-run`: the geometry and the arguments, as lines of text.
  double total_seconds = 0;
  double kernel_seconds = 0;

  /// "OK", "CRASH@1", ...
  std::string label() const;
  std::vector<KernelIdentity> all_binaries() const;
  /// False when each launch was made alone and waited for, as any is that is not on a GPU.
  bool calls_overlapped() const { return !c.is_serialised() && device.is_gpu(); }
  /// Takes the verdict, the reason and the details of `failure`.
  void take(const Failure& failure);
  void note_once(const std::string& text);
  /// For SKIP and ERROR, which blame no call.
  void give_up(Verdict undecided, std::string why);
};

Json case_to_json(const Case& c);
/// A missing key keeps its default. Throws UsageError on an unknown key or a bad value.
Case case_from_json(const Json& object);

Json record_to_json(const Record& record);
/// Throws UsageError on damage, or on a schema from a later release.
Record record_from_json(const Json& object);
/// The same for a reader of many records, who needs no `case`: that is the slow part.
Record record_without_case(const Json& object);

Json coverage_to_json(Coverage coverage);
Coverage coverage_from_json(const Json& kernels);

Json identity_to_json(KernelIdentity kernel);
Json identity_to_json(DeviceIdentity device);

/// The lines that pa-repro prints for people.
std::string record_text(const Record& record);

}  // namespace pa
