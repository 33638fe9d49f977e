#include "sweep/output.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "support/posix.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

/// The length of the character that `text` starts with; 0 for damage and for control characters.
size_t printable_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7f) || lead == '\n' || lead == '\t' ? 1 : 0;
  const size_t length = lead >= 0xf0 ? 4 : (lead >= 0xe0 ? 3 : 2);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  const uint32_t least = length == 2 ? 0xa0 : (length == 3 ? 0x800 : 0x10000);
  const bool reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
  return code < least || code > 0x10ffff || reserved ? 0 : length;
}

/// printable(), with each ASCII character for which `escape` has a text replaced by it.
template <class Escape>
std::string escaped(std::string_view text, Escape escape) {
  std::string result;
  result.reserve(text.size() + 2);
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (const char* replacement = length == 0 ? "\ufffd" : escape(text[0])) {
      result += replacement;
    } else if (length == 1) {
      result += text[0];
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace

void print(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno == EPIPE) return;
    if (written < 0 && errno != EINTR) throw_errno("cannot write to standard output");
    text.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

bool is_terminal(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isatty(fileno(stream)) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

bool wants_colour() { return is_terminal(stdout) && std::getenv("NO_COLOR") == nullptr; }

std::string printable(std::string_view text) {
  return escaped(text, [](char) { return nullptr; });
}

std::string one_line(std::string_view text) {
  return escaped(text, [](char c) { return c == '\n' || c == '\t' ? " " : nullptr; });
}

std::string xml_escaped(std::string_view text) {
  return escaped(text, [](char c) -> const char* {
    if (c == '<') return "&lt;";
    if (c == '>') return "&gt;";
    if (c == '&') return "&amp;";
    return c == '"' ? "&quot;" : nullptr;
  });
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
      result.append(marks ? 1 : 0, '\\') += c;
    }
  }
  return result;
}

std::string csv_cell(std::string_view text) {
  const std::string_view start = trim(text);
  const bool is_number = start.find_first_not_of("0123456789.", 1) == std::string_view::npos;
  const bool is_formula = start.find_first_of("=+@") == 0 || (start.starts_with('-') && !is_number);
  const std::string cell =
      (is_formula ? "'" : "") + escaped(text, [](char c) { return c == '"' ? "\"\"" : nullptr; });
  const bool splits = std::ranges::any_of(
      cell, [](char c) { return c == ',' || c == ';' || c == '"' || c == '\n' || c == '\t'; });
  return splits ? '"' + cell + '"' : cell;
}

std::string json_string(std::string_view text) {
  const auto escape = [](char c) -> const char* {
    if (c == '"') return "\\\"";
    if (c == '\\') return "\\\\";
    if (c == '\n') return "\\n";
    if (c == '\t') return "\\t";
    return c == '<' ? "\\u003c" : nullptr;
  };
  return '"' + escaped(text, escape) + '"';
}

std::string json_object(const std::vector<std::pair<std::string, std::string>>& members) {
  std::string text = "{";
  for (const auto& [key, value] : members) {
    text.append(text.size() > 1 ? "," : "").append(json_string(key)).append(":").append(value);
  }
  return text + "}";
}

std::string json_array(const std::vector<std::string>& items) {
  return "[" + join(items, ",") + "]";
}

std::string json_strings(const std::vector<std::string>& texts) {
  return json_array(texts_of(texts, json_string));
}

std::string prose_list(std::vector<std::string> items, std::string_view last_link) {
  if (items.size() < 2) return join(items, "");
  const std::string last = std::move(items.back());
  items.pop_back();
  return fmt::format("{} {} {}", join(items, ", "), last_link, last);
}

}  // namespace pa::sweep
