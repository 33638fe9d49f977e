// A line that is nothing but fields and their values, such as `bs=128 ctx=6724 poison=v-tail`, or a
// list of pairs. It can set any field, as flags can.
#pragma once

#include <optional>

#include "repro/intake/statements.hpp"

namespace pa {

/// Nothing for any other line. Of two values for one field, it keeps the last.
std::optional<Statements> exact_statements_in(std::string_view line);

}  // namespace pa
