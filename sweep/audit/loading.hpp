// The one fault that takes no case to find: a binary that its chip cannot load.
#pragma once

#include <optional>
#include <string>

#include "sweep/audit/inventory.hpp"
#include "sweep/audit/result.hpp"

namespace pa::sweep::audit {

/// Nothing when `arch` can load it. The finding has no status.
std::optional<Finding> load_finding(const BinaryVersion& version, const std::string& arch);

}  // namespace pa::sweep::audit
