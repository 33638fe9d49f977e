// Runs the real programs, as a user would.
#pragma once

#include <string>
#include <vector>

#include "repro/case/record.hpp"
#include "support/process.hpp"

namespace pa::test {

/// The flags of a short case on the specimen that reads past Q, ready for more.
inline const std::string overread = "--kernel specimen:q-overread --ctx 16 ";

/// A shell command, with the built programs first on PATH, in the project's root.
ProcessResult shell(const std::string& command);

/// `environment pa-repro --json flags`. Also checks that the exit status suits the verdict.
Record repro(const std::string& flags, const std::string& environment = "");

/// As repro(), with `--device sim`.
Record simulate(const std::string& flags);

/// "CRASH@0 read past the end of Q": all that most tests need to compare.
std::string summary(const Record& record);

/// `pa-sweep run flags`, with its records in the order of the file.
struct Sweep {
  explicit Sweep(const std::string& flags);

  /// Each finding as "label: the flags of its case that are in `fields`", sorted.
  std::vector<std::string> findings(const std::vector<std::string>& fields) const;
  int64_t count(Verdict verdict) const;

  ProcessResult process;
  std::vector<Record> records;
};

Case case_of(const std::string& flags);

}  // namespace pa::test
