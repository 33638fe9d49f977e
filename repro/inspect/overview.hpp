// `--inspect` on a library, a wheel or a folder: a short list, with one line for all the instances
// of a kernel.
#pragma once

#include "repro/inspect/subject.hpp"

namespace pa {

/// True when the whole report would be too long to read.
bool needs_overview(const InspectedFile& subject);

std::string overview_text(const InspectedFile& subject);

}  // namespace pa
