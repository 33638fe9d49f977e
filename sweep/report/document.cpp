#include "sweep/report/document.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/text.hpp"
#include "sweep/escape.hpp"

namespace pa::sweep {
namespace {

using Lines = std::vector<std::vector<std::string>>;

constexpr const char* green = "32";
constexpr const char* yellow = "33";
constexpr const char* bold_red = "1;31";

/// The header and the rows, each entry through `spell` and padded to the width of its column.
template <class Spell>
Lines aligned(const Table& table, Spell spell) {
  Lines lines(1);
  for (const std::string& name : table.header) lines[0].push_back(spell({name}));
  for (const auto& row : table.rows) {
    auto& line = lines.emplace_back();
    for (const Table::Entry& entry : row) line.push_back(spell(entry));
  }
  for (size_t column = 0; column < table.header.size(); ++column) {
    size_t width = 1;
    for (const auto& line : lines) width = std::max(width, width_of(line[column]));
    for (auto& line : lines) line[column].append(width - width_of(line[column]), ' ');
  }
  return lines;
}

std::string table_as_text(const Table& table, bool colour) {
  Lines lines = aligned(table, [](const Table::Entry& entry) { return one_line(entry.text); });
  std::string text;
  for (size_t row = 0; row < lines.size(); ++row) {
    for (size_t column = 0; colour && row > 0 && column < lines[row].size(); ++column) {
      const Table::Entry& entry = table.rows[row - 1][column];
      if (!entry.cell && !entry.strong) continue;
      const char* style = entry.text == "OK" ? green : yellow;
      if (entry.strong) style = bold_red;
      lines[row][column] = fmt::format("\x1b[{}m{}\x1b[0m", style, lines[row][column]);
    }
    const std::string line = "  " + join(lines[row], "  ");
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string table_as_markdown(const Table& table) {
  Lines lines = aligned(table, [](const Table::Entry& entry) {
    return entry.strong ? "**" + markdown_escaped(entry.text) + "**" : markdown_escaped(entry.text);
  });
  std::vector<std::string> rule;
  for (const std::string& name : lines[0]) rule.emplace_back(width_of(name), '-');
  lines.insert(lines.begin() + 1, rule);
  std::string text;
  for (const auto& line : lines) text += "| " + join(line, " | ") + " |\n";
  return text;
}

std::string code_as_text(const Code& code) {
  const std::string text = printable(code.text);
  std::string result;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    if (end > start) result += "  " + text.substr(start, end - start);
    result += '\n';
    start = end + 1;
  }
  return result;
}

std::string code_as_markdown(const Code& code) {
  std::string fence = "```";
  while (code.text.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence, code.language, printable(code.text),
                     code.text.ends_with('\n') ? "" : "\n");
}

std::string bullets_as(const Bullets& bullets, std::string (*escape)(std::string_view)) {
  std::string text;
  for (const std::string& item : bullets.items) text += "- " + escape(item) + "\n";
  return text;
}

}  // namespace

void append(Document& document, Document more) {
  for (Block& block : more) document.push_back(std::move(block));
}

std::string as_text(const Document& document, bool colour) {
  const auto line = [&](const std::string& text, bool strong) {
    return colour && strong ? "\x1b[1m" + one_line(text) + "\x1b[0m\n" : one_line(text) + "\n";
  };
  const Overloaded spell{[&](const Heading& it) { return line(it.text, true); },
                         [&](const Paragraph& it) { return line(it.text, it.strong); },
                         [&](const Bullets& it) { return bullets_as(it, one_line); },
                         [&](const Code& it) { return code_as_text(it); },
                         [&](const Table& it) { return table_as_text(it, colour); }};
  std::string text;
  bool needs_gap = false;
  for (const Block& block : document) {
    text.append(needs_gap ? "\n" : "").append(std::visit(spell, block));
    const auto* heading = std::get_if<Heading>(&block);
    needs_gap = heading == nullptr || heading->level == 1;
  }
  return text;
}

std::string as_markdown(const Document& document) {
  const Overloaded spell{
      [](const Heading& it) {
        return std::string(it.level + 1, '#') + " " + markdown_escaped(it.text) + "\n";
      },
      [](const Paragraph& it) {
        return fmt::format("{0}{1}{0}\n", it.strong ? "**" : "", markdown_escaped(it.text));
      },
      [](const Bullets& it) { return bullets_as(it, markdown_escaped); },
      [](const Code& it) { return code_as_markdown(it); },
      [](const Table& it) { return table_as_markdown(it); }};
  std::string text;
  for (const Block& block : document) {
    text.append(text.empty() ? "" : "\n").append(std::visit(spell, block));
  }
  return text;
}

}  // namespace pa::sweep
