#include "repro/source/aiter_table.hpp"

#include <algorithm>

#include "support/csv.hpp"
#include "support/errors.hpp"

namespace pa {

AiterTable::AiterTable(std::string_view name, std::string_view text, const Row& defaults) {
  CsvReader reader(text);
  const auto is_comment = [](const auto& line) {
    return line && !line->cells.empty() && line->cells[0].starts_with("//");
  };
  auto header = reader.next();
  while (is_comment(header)) header = reader.next();
  if (!header) throw ToolError("AITER's {} is empty", name);
  while (const auto line = reader.next()) {
    if (is_comment(line)) continue;
    Row row = defaults;
    for (size_t i = 0; i < std::min(line->cells.size(), header->cells.size()); ++i) {
      const std::string& column = header->cells[i];
      if (!line->cells[i].empty()) row[column == "knl_file" ? "co_name" : column] = line->cells[i];
    }
    if (!row.contains("co_name"))
      throw ToolError("line {} of AITER's {} names no file", line->line, name);
    rows_.push_back(std::move(row));
  }
}

const AiterTable::Row* AiterTable::find(const Row& wanted) const {
  const auto found = std::ranges::find_if(
      rows_, [&](const Row& row) { return std::ranges::includes(row, wanted); });
  return found == rows_.end() ? nullptr : &*found;
}

std::string AiterTable::listing_of(const std::string& file_name) const {
  const Row* first = find({{"co_name", file_name}});
  if (first == nullptr) return "";
  std::string listing;
  for (const auto& cell : *first) {
    const auto disagrees = [&](const Row& row) {
      return row.at("co_name") == file_name && std::ranges::count(row, cell) == 0;
    };
    if (std::ranges::none_of(rows_, disagrees))
      listing += fmt::format("{}={} ", cell.first, cell.second);
  }
  return listing;
}

}  // namespace pa
