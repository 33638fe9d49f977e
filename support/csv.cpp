#include "support/csv.hpp"

#include <utility>

#include "support/text.hpp"

namespace pa {

std::optional<CsvRow> CsvReader::next() {
  while (!rest_.empty()) {
    if (rest_[0] == '#' && !rest_.substr(1).starts_with(separator_)) {
      const std::string_view comment = rest_.substr(0, rest_.find('\n'));
      if (comment.find(separator_) != std::string_view::npos) commented_rows_.push_back(line_);
      rest_.remove_prefix(comment.size());
    }
    CsvRow row = read_row();
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty() || row.unclosed_quote) return row;
  }
  return std::nullopt;
}

CsvRow CsvReader::read_row() {
  CsvRow row{line_};
  std::string cell;
  bool quoted = false;
  while (!rest_.empty()) {
    const char c = rest_[0];
    rest_.remove_prefix(1);
    line_ += c == '\n' ? 1 : 0;
    if (c == '"' && quoted && rest_.starts_with('"')) {
      cell += c;
      rest_.remove_prefix(1);
    } else if (c == '"' && (quoted || trim(cell).empty())) {
      quoted = !quoted;
    } else if (quoted || (c != separator_ && c != '\n')) {
      cell += c;
    } else if (c == separator_) {
      row.cells.emplace_back(trim(std::exchange(cell, "")));
    } else {
      break;
    }
  }
  row.cells.emplace_back(trim(cell));
  row.unclosed_quote = quoted;
  return row;
}

}  // namespace pa
