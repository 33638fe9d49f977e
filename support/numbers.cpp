#include "support/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// True for `1,234` and `12,345,678`, with `mark` between the groups.
bool has_thousands(std::string_view text, char mark) {
  const size_t first = text.find(mark);
  if (first == 0 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool wants_mark = i >= first && (i - first) % 4 == 0;
    if (wants_mark ? text[i] != mark : (text[i] < '0' || text[i] > '9')) return false;
  }
  return true;
}

/// Nothing stands for a result that is not a whole number in range.
std::optional<int64_t> exact(long double value) {
  if (!(std::abs(value) < 0x1p63L) || value != std::floor(value)) return std::nullopt;
  return static_cast<int64_t>(value);
}

std::optional<int64_t> read_power(std::string_view base, std::string_view rest) {
  const size_t sign = std::min(rest.find_first_of("+-"), rest.size());
  const auto number = whole_text_as<uint32_t>(base);
  const auto exponent = whole_text_as<uint8_t>(rest.substr(0, sign));
  const auto addend = sign == rest.size() ? 0U : whole_text_as<uint32_t>(rest.substr(sign + 1));
  if (!number || !exponent || !addend) return std::nullopt;
  long double value = 1;
  for (int i = 0; i < *exponent; ++i) value *= *number;
  return exact(sign < rest.size() && rest[sign] == '-' ? value - *addend : value + *addend);
}

std::optional<int64_t> read_integer(std::string_view text) {
  if (const auto plain = whole_text_as<int64_t>(text)) return plain;
  if (text.starts_with("0x")) return whole_text_as<int64_t>(text.substr(2), 16);
  for (const std::string_view power : {"**", "^"}) {
    if (const size_t at = text.find(power); at != std::string_view::npos) {
      return read_power(text.substr(0, at), text.substr(at + power.size()));
    }
  }
  double scale = 1;
  if (const size_t at = text.find_first_of("kmg"); at != std::string_view::npos) {
    const std::string_view rest = text.substr(at + 1);
    if (!rest.empty() && rest != "i" && rest != "b" && rest != "ib") return std::nullopt;
    if (text[at] == 'k') scale = 0x1p10;
    if (text[at] == 'm') scale = 0x1p20;
    if (text[at] == 'g') scale = 0x1p30;
    text = trim(text.substr(0, at));
  }
  const auto number = whole_text_as<double>(text);
  if (!number || std::abs(*number) > 0x1p53) return std::nullopt;
  return exact(static_cast<long double>(*number) * scale);
}

}  // namespace

int64_t parse_integer(std::string_view text) {
  std::string digits = lower(trim(text));
  if (digits.starts_with('+')) digits.erase(0, 1);
  if (has_thousands(digits, '.')) {
    throw UsageError("'{}' could be a fraction or thousands; write it without the point", text);
  }
  for (const char mark : {',', ' ', '\''}) {
    if (has_thousands(digits, mark)) std::erase(digits, mark);
  }
  std::erase(digits, '_');
  if (const auto value = read_integer(digits)) return *value;
  throw UsageError("'{}' is not a whole number that fits in 63 bits", text);
}

double parse_real(std::string_view text) {
  std::string digits(trim(text));
  if (digits.starts_with('+')) digits.erase(0, 1);
  if (has_thousands(digits, ',')) {
    throw UsageError("'{}' could be a fraction or thousands; write it without the comma", text);
  }
  std::erase(digits, '_');
  std::ranges::replace(digits, ',', '.');
  const auto value = whole_text_as<double>(digits);
  if (!value || !std::isfinite(*value)) throw UsageError("'{}' is not a number", text);
  return *value;
}

}  // namespace pa
