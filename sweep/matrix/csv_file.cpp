// Reads cases from a spreadsheet: a header of field names, then one case a row.
#include <algorithm>
#include <filesystem>
#include <optional>

#include "support/csv.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "sweep/matrix/matrix.hpp"

namespace pa::sweep {
namespace {

struct Header {
  CsvRow row;
  CsvReader rows_below;
  std::string title;
  int64_t known = 0;  ///< How many of its cells name a field.
};

/// The row near the top, and the separator, that give the most field names. The first wins a tie.
std::optional<Header> find_header(std::string_view text) {
  constexpr int rows_to_search = 30;
  std::optional<Header> best;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvReader rows(text, separator);
    std::string title;
    for (int i = 0; i < rows_to_search; ++i) {
      const auto row = rows.next();
      if (!row) break;
      const int64_t known = std::ranges::count_if(
          row->cells, [](const std::string& cell) { return find_field(cell) != nullptr; });
      const bool splits_better = best && known == best->known && row->line == best->row.line &&
                                 row->cells.size() > best->row.cells.size();
      if (known > (best ? best->known : 0) || splits_better) best = {*row, rows, title, known};
      if (i == 0 && !row->cells.empty() && !lower(row->cells[0]).starts_with("sep=")) {
        title = join(row->cells, ", ");
      }
    }
  }
  return best;
}

struct Column {
  enum class Kind { setting, name, role, remark, unnamed };
  Kind kind;
  const Field* field = nullptr;
};

std::vector<Column> read_columns(const CsvRow& header) {
  using enum Column::Kind;
  const std::vector<std::string> remarks{"#",           "id",     "index",   "unnamed:-0",
                                         "note",        "notes",  "comment", "comments",
                                         "description", "remark", "remarks"};
  std::vector<Column> columns;
  for (const std::string& cell : header.cells) {
    const std::string key = plain_name(cell);
    if (key.empty()) {
      columns.push_back({columns.empty() ? remark : unnamed});  // pandas puts its index first.
    } else if (key == "name" || key == "role") {
      columns.push_back({key == "name" ? name : role});
    } else if (key.starts_with('#') || std::ranges::count(remarks, key) > 0) {
      columns.push_back({remark});
    } else if (find_field(key) == nullptr) {
      try {
        field(cell);
      } catch (const UsageError& error) {
        throw UsageError("{} (a column whose name starts with # is passed over)", error.what());
      }
    } else if (std::ranges::count(columns, &field(key), &Column::field) > 0) {
      throw UsageError("two columns set {}", field(key).name);
    } else {
      columns.push_back({setting, &field(key)});
    }
  }
  return columns;
}

bool is_sum(const std::string& row_name) {
  const std::string name = lower(row_name);
  return name == "total" || name == "totals" || name == "grand total" || name == "sum";
}

Grid read_case(const CsvRow& row, const std::vector<Column>& columns, const std::string& folder) {
  using enum Column::Kind;
  if (row.unclosed_quote) throw UsageError("a quote is never closed");
  Grid grid;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    const Column column = i < columns.size() ? columns[i] : Column{unnamed};
    if (cell.empty() || column.kind == remark) continue;
    if (column.kind == unnamed) {
      throw UsageError("'{}' is in column {}, which has no name; quote a value that has commas",
                       cell, i + 1);
    }
    if (column.kind == name) {
      grid.name = cell;
    } else if (column.kind == role) {
      if (lower(cell) != "cell" && lower(cell) != "control") {
        throw UsageError("the role '{}' is neither cell nor control", cell);
      }
      grid.role = lower(cell) == "cell" ? Role::cell : Role::control;
    } else if (column.field->kind() == Field::Kind::integer &&
               cell.find("..") != std::string::npos) {
      axis_for(grid.axes, column.field).add_values(cell, folder);
    } else {  // A comma in a spreadsheet's number groups thousands or starts a fraction.
      axis_for(grid.axes, column.field).add_value(cell, folder);
    }
  }
  return grid;
}

}  // namespace

MatrixFile read_csv_matrix(const std::string& path) {
  const std::string text = with_plain_spaces(read_text_file(path));
  if (text.starts_with("PK\x03\x04") || text.find('\0') != std::string::npos) {
    throw UsageError("{} is not text; save the sheet as CSV in UTF-8", path);
  }
  auto header = find_header(text);
  if (!header) throw UsageError("{} has no header row of field names, such as bs,ctx,qlen", path);

  const std::string folder = std::filesystem::path(path).parent_path();
  MatrixFile file{header->title};
  int64_t line = header->row.line;
  try {
    const auto columns = read_columns(header->row);
    while (const auto row = header->rows_below.next()) {
      line = row->line;
      if (row->cells == header->row.cells) continue;  // Two files were joined.
      Grid grid = read_case(*row, columns, folder);
      grid.origin = fmt::format("{}:{}", path, line);
      if (is_sum(grid.name)) {
        log::warning("{}: the row '{}' is passed over, as a sum and not a case", grid.origin,
                     grid.name);
      } else if (grid.axes.empty()) {
        log::warning("{}: the row sets no field, so it is passed over", grid.origin);
      } else {
        file.grids.push_back(std::move(grid));
      }
    }
  } catch (const UsageError& error) {
    throw UsageError("{}:{}: {}", path, line, error.what());
  }
  for (const int64_t comment : header->rows_below.commented_rows()) {
    if (comment > header->row.line)
      log::warning("{}:{} starts with #, so it is passed over", path, comment);
  }
  if (file.grids.empty()) throw UsageError("{} has a header and no cases", path);
  return file;
}

}  // namespace pa::sweep
