// Numbers as people type them. Each parser throws UsageError, quoting the text that it refuses.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace pa {

/// `70_000`, `70,000`, `128.0`, `0x80`, `1e6`, `2^24`, `2**31-1`, `16k`, `8Mi`. The suffixes k, M
/// and G are powers of 1024, with or without the i.
int64_t parse_integer(std::string_view text);
/// A finite number. A decimal comma is read as a point unless it could separate thousands.
double parse_real(std::string_view text);

/// A number as programs write it. Nothing unless all of `text` is one.
template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace pa
