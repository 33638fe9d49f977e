// The cells that are not simply OK, each with its command.
#pragma once

#include "sweep/report/assessment.hpp"
#include "sweep/report/document.hpp"

namespace pa::sweep {

/// Grouped by standing and then by cause. Known findings that differ in one number are folded.
/// With `brief` the other findings are too, and each cause gets a limited number of commands.
Document cell_lists_of(const Assessment& assessment, bool brief);

/// Reasons that differ only in their figures have one cause.
std::string without_numbers(std::string text);

}  // namespace pa::sweep
