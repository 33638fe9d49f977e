// From what a log says to the flags that name that kernel, and that give it that grid.
#pragma once

#include "repro/case/case.hpp"
#include "repro/intake/reading.hpp"
#include "repro/intake/server_log.hpp"

namespace pa {

/// Which kernel was taken from a log, and how sure that is.
std::string story_of(const LogFindings& found);

/// `typed` says where binaries come from, and `found` has a kernel. Throws UsageError when `typed`
/// names no source.
Reading flags_for_kernel(const LogFindings& found, const Case& typed);

/// The sizes that the kernel which `c` names has in its grid just as they are.
Reading flags_for_grid(const std::array<int64_t, 3>& grid, const Case& c);

}  // namespace pa
