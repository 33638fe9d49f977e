// Numbers as people type them. Each parser throws UsageError, quoting the text that it refuses.
#pragma once

#include <cstdint>
#include <string_view>

namespace pa {

/// `70_000`, `70,000`, `128.0`, `0x80`, `1e6`, `2^24`, `2**31-1`, `16k`, `8Mi`. The suffixes k, M
/// and G are powers of 1024, with or without the i.
int64_t parse_integer(std::string_view text);
/// A finite number. A decimal comma is read as a point unless it could separate thousands.
double parse_real(std::string_view text);

}  // namespace pa
