// The rows of a CSV file: RFC 4180, with any separator, and with comments that start with #.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pa {

struct CsvRow {
  int64_t line = 0;                ///< From 1.
  std::vector<std::string> cells;  ///< Trimmed, with no empty ones at the end.
  bool unclosed_quote = false;
};

class CsvReader {
 public:
  /// `text` must outlive the reader.
  explicit CsvReader(std::string_view text, char separator = ',')
      : rest_(text), separator_(separator) {}

  /// Passes over empty rows and comments.
  std::optional<CsvRow> next();

  /// The lines of the comments so far that could be rows.
  const std::vector<int64_t>& commented_rows() const { return commented_rows_; }

 private:
  CsvRow read_row();

  std::string_view rest_;
  char separator_;
  int64_t line_ = 1;
  std::vector<int64_t> commented_rows_;
};

}  // namespace pa
