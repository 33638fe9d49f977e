#pragma once

#include "repro/family/expression.hpp"

namespace pa {

/// Throws UsageError on bad syntax, and on text long or deep enough to exhaust the stack.
Expression::Node parse_expression(std::string_view text);

}  // namespace pa
