// One of the CSV files in which AITER lists its binaries, such as `pa_asm.csv`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace pa {

class AiterTable {
 public:
  /// By column. `co_name` is the name of the file.
  using Row = std::map<std::string, std::string>;

  /// `defaults` has the columns that older revisions lack. Throws ToolError on damage.
  AiterTable(std::string_view name, std::string_view text, const Row& defaults);

  const std::vector<Row>& rows() const { return rows_; }
  /// The first that has every cell of `wanted`, or null.
  const Row* find(const Row& wanted) const;

  /// The file's row as KernelFile::listing has it, or "". Of several rows, what they agree on.
  std::string listing_of(const std::string& file_name) const;

 private:
  std::vector<Row> rows_;
};

}  // namespace pa
