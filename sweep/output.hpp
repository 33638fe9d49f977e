// Standard output, and the escapes that keep other people's text from becoming markup or code.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pa::sweep {

/// Once the reader has closed the pipe, the rest is dropped. Other failures throw ToolError.
void print(std::string_view text);
bool is_terminal(std::FILE* stream);
/// True when standard output is a terminal and NO_COLOR is not set.
bool wants_colour();

/// Valid UTF-8 with no control characters but "\n" and "\t": the rest become U+FFFD.
std::string printable(std::string_view text);
/// As printable(), with spaces for line ends and tabs.
std::string one_line(std::string_view text);

/// For content and attributes, in HTML too.
std::string xml_escaped(std::string_view text);
/// For a paragraph, a heading or a table cell.
std::string markdown_escaped(std::string_view text);
/// One cell, which no spreadsheet will take for a formula.
std::string csv_cell(std::string_view text);
/// With its quotes. Safe inside an HTML script element.
std::string json_string(std::string_view text);

/// The values are JSON already.
std::string json_object(const std::vector<std::pair<std::string, std::string>>& members);
std::string json_array(const std::vector<std::string>& items);
std::string json_strings(const std::vector<std::string>& texts);

/// What `spell` makes of each item.
template <class Items, class Spell>
std::vector<std::string> texts_of(const Items& items, Spell spell) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(spell(item));
  return texts;
}

/// "a", "a and b", "a, b and c".
std::string prose_list(std::vector<std::string> items, std::string_view last_link = "and");

}  // namespace pa::sweep
