#include "sweep/escape.hpp"

#include <algorithm>
#include <cctype>

#include <utf8.h>

#include "support/text.hpp"

namespace pa::sweep {
namespace {

constexpr uint32_t replacement_character = 0xfffd;

/// Terminals act on control characters, and XML forbids most of them and the last two.
bool is_printable(uint32_t code) {
  if (code == '\n' || code == '\t') return true;
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  return !is_control && code != 0xfffe && code != 0xffff;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (auto next = text.begin(); next != text.end();) {
    const auto damage = utf8::find_invalid(next, text.end());
    while (next != damage) {
      const uint32_t code = utf8::unchecked::next(next);
      utf8::unchecked::append(is_printable(code) ? code : replacement_character,
                              std::back_inserter(result));
    }
    if (next == text.end()) break;
    utf8::unchecked::append(replacement_character, std::back_inserter(result));
    ++next;
  }
  return result;
}

size_t width_of(std::string_view printable_text) {
  return utf8::distance(printable_text.begin(), printable_text.end());
}

std::string one_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace(line, '\n', ' ');
  std::ranges::replace(line, '\t', ' ');
  return line;
}

std::string xml_escaped(std::string_view text) {
  std::string result = replaced(printable(text), "&", "&amp;");
  result = replaced(std::move(result), "<", "&lt;");
  result = replaced(std::move(result), ">", "&gt;");
  return replaced(std::move(result), "\"", "&quot;");
}

std::string markdown_escaped(std::string_view text) {
  const std::string line = one_line(text);
  const auto is_word = [&](size_t i) {
    return i < line.size() && std::isalnum(static_cast<uint8_t>(line[i])) != 0;
  };
  std::string result;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool inside_word = is_word(i - 1) && is_word(i + 1);
    if (c == '<' || c == '>' || c == '&') {
      result += xml_escaped({&c, 1});
    } else if (c == '@' && !inside_word) {
      result += "@&#8203;";  // No one is notified when the text is pasted into an issue.
    } else {
      const bool marks = std::string_view("\\`*[]|~#$").find(c) != std::string_view::npos ||
                         (c == '_' && !inside_word) || (i == 0 && (c == '-' || c == '+'));
      if (marks) result += '\\';
      result += c;
    }
  }
  return result;
}

std::string csv_cell(std::string_view text) {
  const std::string_view start = trim(text);
  const bool is_number = start.find_first_not_of("0123456789.", 1) == std::string_view::npos;
  const bool is_formula = start.find_first_of("=+@") == 0 || (start.starts_with('-') && !is_number);
  std::string cell = (is_formula ? "'" : "") + printable(text);
  if (cell.find_first_of(",;\"\n\t") == std::string::npos) return cell;
  return '"' + replaced(std::move(cell), "\"", "\"\"") + '"';
}

std::string script_escaped(std::string json) { return replaced(std::move(json), "<", "\\u003c"); }

}  // namespace pa::sweep
