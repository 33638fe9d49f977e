// Reads cases from a spreadsheet: a header of field names, then one case a row. A later header
// holds for the rows below it, so files can be joined.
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

struct Column {
  enum class Kind { setting, name, role, remark, unnamed };
  Kind kind;
  const Field* field = nullptr;
};

/// What a column of this name holds, if the name is known.
std::optional<Column> column_named(const std::string& cell) {
  using enum Column::Kind;
  static const std::vector<std::string> remarks{"#",           "id",     "index",   "unnamed:-0",
                                                "note",        "notes",  "comment", "comments",
                                                "description", "remark", "remarks"};
  const std::string key = plain_name(cell);
  if (key.empty()) return Column{unnamed};
  if (key == "name") return Column{name};
  if (key == "role") return Column{role};
  if (key.starts_with('#') || std::ranges::count(remarks, key) > 0) return Column{remark};
  if (const Field* named = find_field(key)) return Column{setting, named};
  return std::nullopt;
}

std::vector<Column> read_columns(const CsvRow& header) {
  std::vector<Column> columns;
  for (const std::string& cell : header.cells) {
    std::optional<Column> column = column_named(cell);
    try {
      if (!column) column = {Column::Kind::setting, &field(cell)};
    } catch (const UsageError& error) {
      throw UsageError("{} (a column whose name starts with # is passed over)", error.what());
    }
    if (column->field != nullptr && std::ranges::count(columns, column->field, &Column::field) > 0)
      throw UsageError("two columns set {}", column->field->name);
    // pandas puts its index first.
    if (columns.empty() && column->kind == Column::Kind::unnamed) column = {Column::Kind::remark};
    columns.push_back(*column);
  }
  return columns;
}

bool names_a_field(const CsvRow& row) { return std::ranges::any_of(row.cells, find_field); }

/// A header names a field, and most of its cells are known names.
bool is_header(const CsvRow& row) {
  const auto empty = std::ranges::count(row.cells, "");
  const auto known = std::ranges::count_if(
      row.cells, [](const std::string& cell) { return column_named(cell).has_value(); });
  return names_a_field(row) && 2 * (known - empty) > std::ssize(row.cells) - empty;
}

struct Top {
  std::vector<CsvRow> rows_above;
  CsvRow header;
  CsvReader rows_below;
};

/// Up to the first row near the top that is wanted, with the separator that gives it the most
/// cells.
std::optional<Top> find_top(std::string_view text, bool (*is_wanted)(const CsvRow&)) {
  constexpr size_t most_rows_above = 30;
  const auto rank = [](const CsvRow& row) { return std::pair(row.line, -std::ssize(row.cells)); };
  std::optional<Top> first;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvReader rows(text, separator);
    std::vector<CsvRow> above;
    std::optional<CsvRow> row = rows.next();
    for (; row && !is_wanted(*row) && above.size() < most_rows_above; row = rows.next())
      above.push_back(*row);
    if (row && is_wanted(*row) && (!first || rank(*row) < rank(first->header)))
      first = {above, *row, rows};
  }
  return first;
}

/// The first of them. Each that could be a case is pointed out.
std::string title_among(const std::vector<CsvRow>& rows_above, const std::string& path) {
  std::string title;
  for (const CsvRow& row : rows_above) {
    if (row.cells.empty() || lower(row.cells[0]).starts_with("sep=")) continue;
    const bool is_first = &row == &rows_above.front();
    if (is_first) title = join(row.cells, ", ");
    const bool is_prose = row.cells.size() == 1 && row.cells[0].find(' ') != std::string::npos;
    if (!is_first || !is_prose)
      log::warning("{}:{} is above the header, so it is no case", path, row.line);
  }
  return title;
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

/// Nothing for the header of a file that was joined on.
std::optional<Grid> read_case_or_header(const CsvRow& row, const std::vector<Column>& columns,
                                        const std::string& folder) {
  try {
    Grid grid = read_case(row, columns, folder);
    const bool has_only_names = row.cells.size() > 1 && std::ranges::all_of(row.cells, find_field);
    if (has_only_names) return std::nullopt;
    return grid;
  } catch (const UsageError&) {
    if (is_header(row)) return std::nullopt;
    throw;
  }
}

}  // namespace

MatrixFile read_csv_matrix(const std::string& path) {
  // Each of the joined files may have begun with a byte-order mark.
  const std::string text = replaced(with_plain_spaces(read_text_file(path)), "\ufeff", "");
  if (text.starts_with("PK\x03\x04") || text.find('\0') != std::string::npos) {
    throw UsageError("{} is not text; save the sheet as CSV in UTF-8", path);
  }
  auto top = find_top(text, is_header);
  if (!top) top = find_top(text, names_a_field);  // Reading its columns will name the mistake.
  if (!top) throw UsageError("{} has no header row of field names, such as bs,ctx,qlen", path);

  const std::string folder = std::filesystem::path(path).parent_path();
  MatrixFile file{title_among(top->rows_above, path)};
  CsvRow header = top->header;
  int64_t line = header.line;
  try {
    auto columns = read_columns(header);
    while (const auto row = top->rows_below.next()) {
      line = row->line;
      if (row->cells == header.cells) continue;
      auto read = read_case_or_header(*row, columns, folder);
      if (!read) {
        header = *row;
        columns = read_columns(header);
        continue;
      }
      Grid& grid = *read;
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
  for (const int64_t comment : top->rows_below.commented_rows()) {
    if (comment > top->header.line)
      log::warning("{}:{} starts with #, so it is passed over", path, comment);
  }
  if (file.grids.empty()) throw UsageError("{} has a header and no cases", path);
  return file;
}

}  // namespace pa::sweep
