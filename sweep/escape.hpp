// The escapes that keep other people's text from becoming markup or code.
#pragma once

#include <string>
#include <string_view>

namespace pa::sweep {

/// Valid UTF-8 with no control characters but "\n" and "\t": the rest become U+FFFD.
std::string printable(std::string_view text);
/// As printable(), with spaces for line ends and tabs.
std::string one_line(std::string_view text);
/// In characters.
size_t width_of(std::string_view printable_text);

/// For content and attributes, in HTML too.
std::string xml_escaped(std::string_view text);
/// For a paragraph, a heading or a table cell.
std::string markdown_escaped(std::string_view text);
/// One cell, which no spreadsheet will take for a formula.
std::string csv_cell(std::string_view text);
/// JSON that cannot end the HTML script element that holds it.
std::string script_escaped(std::string json);

}  // namespace pa::sweep
