// The audit of one binary, from its description to its findings.
#pragma once

#include "sweep/audit/examiner.hpp"
#include "sweep/audit/recipes.hpp"

namespace pa::sweep::audit {

/// What an investigation needs from outside.
struct Services {
  RunCases run;
  /// The record of a dry run of a case with this source, on this chip: it names the device.
  std::function<Record(const Case& source, const std::string& arch)> find_device;
  /// Is told of the cases before they run, so that it can put positive controls beside them.
  std::function<void(const std::vector<Case>&, const std::string& arch)> announce;
};

/// `is_compared` is true with `--since`. Throws UsageError for a bad description; whatever else
/// keeps the binary from being judged is the result's problem.
BinaryResult investigate(const Subject& subject, bool is_compared, const Services& services);

/// The cases that it would start with, for `--list`. Nothing is run, so a binary that does not say
/// what it takes gets the first guess.
std::vector<NamedCase> planned_cases(const Subject& subject);

}  // namespace pa::sweep::audit
