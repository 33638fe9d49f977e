// An audit in each of the formats that a sweep comes in.
#pragma once

#include <string_view>

#include "sweep/audit/report/assessment.hpp"

namespace pa::sweep::audit {

/// Writes to standard output. `format` is a Format's name.
void print_report(std::string_view format, const Assessment& assessment);

}  // namespace pa::sweep::audit
