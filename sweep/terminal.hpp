// Standard output, and whether a person is looking at it.
#pragma once

#include <string_view>

namespace pa::sweep {

/// Once the reader has closed the pipe, the rest is dropped. Other failures throw ToolError.
void print(std::string_view text);
/// True when standard output is a terminal and NO_COLOR is not set.
bool wants_colour();

}  // namespace pa::sweep
