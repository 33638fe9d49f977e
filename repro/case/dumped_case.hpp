// The case that goes with a dump: what its tensors tell, and what its case.json adds to that.
#pragma once

#include "repro/attention/dump.hpp"
#include "repro/case/case.hpp"

namespace pa {

/// `c` with the shapes and types of the files. What they cannot tell, such as the window or the
/// flavour of fp8, comes from `c`, or from the folder's `case.json` where `c` does not give it.
/// Throws UsageError, naming the file or the flag, when they do not make a possible case.
Case case_of_dump(Case c, const Dump& dump);

/// Writes `case.json`. Throws ToolError.
void save_dumped_case(const std::string& folder, const Case& c);

/// A digest of all that `--load` reads from the folder. Throws ToolError.
std::string dump_sha256(const std::string& folder, int threads = 0);

}  // namespace pa
