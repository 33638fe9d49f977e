// The result of one case: what `pa-repro --json` prints and what a sweep stores.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "repro/case/case.hpp"

namespace pa {

constexpr int record_schema = 1;

enum class Verdict { ok, crash, wrong, hang, skip, error };

std::string_view verdict_name(Verdict verdict);
/// In any letter case. Throws UsageError.
Verdict parse_verdict(std::string_view text);
/// True when the kernel is at fault: CRASH, WRONG or HANG.
bool is_finding(Verdict verdict);
int exit_code_for(Verdict verdict);

/// What the device could tell about a crash. Empty members are unknown.
struct Fault {
  std::string kind;  ///< "memory", "illegal-instruction", "trap" or "abort"; on sim also a check.
  std::string buffer;
  std::string access;                   ///< "read" or "write".
  std::optional<int64_t> buffer_bytes;  ///< The size of `buffer`.
  std::optional<int64_t> offset;        ///< From the start of `buffer`.
  std::optional<int64_t> past_end;      ///< 0 for the first byte after it.
  std::optional<int64_t> before_start;  ///< 1 for the last byte before it.
  std::string address;
  std::string pc;  ///< As llvm-objdump prints it, such as "0xb424".
  std::string instruction;
  std::optional<std::array<uint32_t, 3>> workgroup;
  std::optional<int64_t> wave;
  std::optional<int64_t> lane;
  std::string message;  ///< The runtime's own words.
  std::vector<std::string> trace;
};

struct Mismatch {
  std::string kind;  ///< "values", "nan", "unwritten", "clobbered" or "race".
  std::optional<int64_t> sequence;
  std::optional<int64_t> token;  ///< Among the sequence's query tokens.
  std::optional<int64_t> head;
  std::optional<double> error;
  std::optional<double> limit;
  std::string buffer;             ///< For "clobbered".
  std::optional<int64_t> offset;  ///< From the start of `buffer`, so possibly outside it.
};

struct KernelIdentity {
  std::string name;
  std::string symbol;
  std::string arch;
  std::string sha256;
  std::string commit;  ///< In full, when the binary came from git.
};

struct DeviceIdentity {
  std::string kind;  ///< "sim", "hip", "cuda" or "host"; empty when none was opened.
  std::string name;
  std::string runtime;
  std::optional<int64_t> index;

  bool is_simulated() const { return kind == "sim"; }
};

/// How much of the output was compared with the reference, and how near it came to failing.
struct Checked {
  int64_t rows = 0;
  int64_t of_rows = 0;
  double error = 0;
  double limit = 0;
};

struct Record {
  Verdict verdict = Verdict::error;
  std::optional<int64_t> call;  ///< The call at fault, from 0.
  std::string reason;
  Case c;  ///< As it was asked for.
  /// What `auto` and `fp8` stood for, by field key.
  std::map<std::string, std::string> resolved;
  KernelIdentity kernel;
  DeviceIdentity device;
  std::optional<Fault> fault;
  std::optional<Mismatch> mismatch;
  std::optional<Checked> checked;
  /// By tensor, the bytes between it and its guard, where alignment left some. Reads there pass.
  std::map<std::string, int64_t> blind_spots;
  std::vector<std::string> tensors;  ///< Those of the last launch, as `--guard` takes them.
  std::vector<std::string> notes;
  std::string plan;  ///< From `--dry-run`: the geometry and the arguments, as lines of text.
  double total_seconds = 0;
  double kernel_seconds = 0;

  /// "OK", "CRASH@1", ...
  std::string label() const;
};

using Json = nlohmann::ordered_json;

Json case_to_json(const Case& c);
/// A missing key keeps its default. Throws UsageError on an unknown key or a bad value.
Case case_from_json(const Json& object);

Json record_to_json(const Record& record);
/// Throws UsageError on damage, or on a schema from a later release.
Record record_from_json(const Json& object);

/// One line, with no line end. Bytes that are not UTF-8 are replaced.
std::string json_line(const Json& value);

/// The lines that pa-repro prints for people.
std::string record_text(const Record& record);

}  // namespace pa
