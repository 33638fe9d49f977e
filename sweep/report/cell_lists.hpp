// The cells that are not simply OK, each with its command.
#pragma once

#include "sweep/report/assessment.hpp"
#include "sweep/report/document.hpp"

namespace pa::sweep {

/// Grouped by standing and then by cause, with up to `most_commands` for each cause.
Document cell_lists_of(const Assessment& assessment, size_t most_commands);

/// Reasons that differ only in their figures have one cause.
std::string without_numbers(std::string text);

}  // namespace pa::sweep
