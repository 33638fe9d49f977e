// What can become of a call, and what is known of it when the kernel is at fault.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pa {

enum class Verdict { ok, crash, wrong, hang, skip, error };

std::string_view verdict_name(Verdict verdict);
/// In any letter case. Throws UsageError.
Verdict parse_verdict(std::string_view text);
/// True when the kernel is at fault: CRASH, WRONG or HANG.
bool is_finding(Verdict verdict);
/// True for OK and for a finding, which say something of the kernel.
bool is_decided(Verdict verdict);
int exit_code_for(Verdict verdict);

/// What the device could tell about a crash. Empty members are unknown.
struct Fault {
  enum class Kind {
    memory,
    illegal_instruction,
    trap,
    abort,
    watchdog,
    clobbered,
    // Only sim can find these.
    budget,
    lds_race,
    lds_range,
    barrier,
    read_only,
    missing_wait,
    workgroup_race,
  };
  enum class Access { read, write };

  Kind kind = Kind::memory;
  std::string buffer;
  std::optional<Access> access;
  std::optional<int64_t> buffer_bytes;  ///< The size of `buffer`.
  std::optional<int64_t> offset;        ///< From the start of `buffer`.
  std::optional<int64_t> past_end;      ///< 0 for the first byte after it.
  std::optional<int64_t> before_start;  ///< 1 for the last byte before it.
  /// How far the launch's furthest access on that side goes, from 1 for the nearest byte. On sim.
  std::optional<int64_t> reach_bytes;
  std::string address;
  std::string pc;  ///< As llvm-objdump prints it, such as "0xb424".
  std::string instruction;
  std::optional<std::array<uint32_t, 3>> workgroup;
  std::optional<int64_t> wave;
  std::optional<int64_t> lane;
  std::string message;  ///< The runtime's own words.
  std::vector<std::string> trace;
};

/// "(0,1,0)".
std::string workgroup_text(const std::array<uint32_t, 3>& id);

/// What a wrong output's numbers show to have happened.
struct Cause {
  std::string kind;  ///< docs/causes.md lists them.
  std::string text;
  std::optional<std::array<int64_t, 2>> tokens;  ///< The first and the last, of K and V.
  std::optional<double> residual;                ///< The error that the failing row is left with.
};

/// The store that left a wrong element, on sim.
struct TracedStore {
  std::string pc;
  std::string instruction;
  std::optional<std::array<uint32_t, 3>> workgroup;
  std::optional<int64_t> wave;
  std::optional<int64_t> lane;
  std::vector<std::string> trace;
};

/// A number that may be NaN or infinite, which JSON has as text.
struct OutputValue {
  double value = 0;
};

struct Mismatch {
  enum class Kind { values, nan, unwritten, clobbered, race };

  Kind kind = Kind::values;
  std::optional<int64_t> sequence;
  std::optional<int64_t> token;  ///< Among the sequence's query tokens.
  std::optional<int64_t> head;
  std::optional<double> error;
  std::optional<double> limit;
  std::string buffer;             ///< What was clobbered, or the output when that is not O.
  std::optional<int64_t> offset;  ///< From the start of `buffer`, so possibly outside it.
  /// Every sequence of the call that is wrong, by the first of these that holds for it.
  std::vector<int64_t> unwritten_sequences;
  std::vector<int64_t> nan_sequences;
  std::vector<int64_t> wrong_sequences;

  std::optional<int64_t> element;  ///< The row's first bad one.
  std::optional<OutputValue> got;
  std::optional<OutputValue> expected;
  std::string probe;  ///< What the row of Q was aimed at.
  std::optional<int64_t> rows_wrong;
  std::optional<int64_t> rows_compared;
  std::string pattern;  ///< Where the wrong rows lie.
  std::optional<Cause> cause;
  std::optional<TracedStore> store;
};

/// A call that the kernel did not bring to a good end: what a device or the check found.
struct Failure {
  Verdict verdict = Verdict::crash;
  std::string reason;
  std::optional<Fault> fault;
  std::optional<Mismatch> mismatch;  ///< For WRONG.
  std::optional<uint64_t> address;   ///< On the device, where that is known.
};

/// How much of the output was compared with the reference, and how near it came to failing.
struct Checked {
  int64_t rows = 0;
  int64_t of_rows = 0;
  double error = 0;
  double limit = 0;
  uint32_t output_crc32 = 0;  ///< Of the bits of all the rows, over the calls so far.
};

}  // namespace pa
