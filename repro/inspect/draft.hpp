// `--draft`: the start of a description.
#pragma once

#include "repro/inspect/subject.hpp"

namespace pa {

/// For the file's one kernel, with every argument listed and marked for the user to fill. Throws
/// ToolError when it has several.
std::string draft_description(const InspectedFile& subject);

}  // namespace pa
