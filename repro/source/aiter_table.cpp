#include "repro/source/aiter_table.hpp"

#include <algorithm>
#include <map>

#include "repro/case/spelling.hpp"
#include "support/bytes.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

using Row = std::map<std::string, std::string>;

std::vector<Row> read_rows(std::string_view table) {
  const auto lines = split(table, "\n");
  if (lines.empty()) throw ToolError("AITER's pa_asm.csv is empty");
  const auto columns = split(lines[0], ",");
  std::vector<Row> rows;
  for (size_t i = 1; i < lines.size(); ++i) {
    if (lines[i].starts_with('#')) continue;
    // Older revisions lack these columns, and have only such kernels.
    Row row{{"blkSz", "16"}, {"ps", "0"}, {"qTile", "0"}, {"quant_type", "0"}};
    const auto cells = split(lines[i], ",");
    for (size_t j = 0; j < std::min(cells.size(), columns.size()); ++j) {
      row[columns[j] == "knl_file" ? "co_name" : columns[j]] = cells[j];
    }
    if (!row.contains("co_name")) throw ToolError("row {} of AITER's pa_asm.csv names no file", i);
    rows.push_back(std::move(row));
  }
  return rows;
}

const Row* find_row(const std::vector<Row>& rows, const Row& wanted) {
  const auto found = std::ranges::find_if(rows, [&](const Row& row) {
    return std::ranges::all_of(wanted, [&](const auto& cell) {
      return row.contains(cell.first) && row.at(cell.first) == cell.second;
    });
  });
  return found == rows.end() ? nullptr : &*found;
}

std::string kv_type_of(const Case& c) {
  if (c.kv_dtype == DType::fp8_e4m3 || c.kv_dtype == DType::fp8_e4m3fnuz) return "fp8";
  return name_of(c.kv_dtype == DType::automatic ? c.dtype : c.kv_dtype);
}

}  // namespace

std::string aiter_choice(std::string_view table, const Case& c) {
  const auto rows = read_rows(table);
  const int64_t qlen = c.largest_shape().qlen;
  Row wanted{{"qType", name_of(c.dtype)},
             {"kvType", kv_type_of(c)},
             {"blkSz", std::to_string(c.block_size)},
             // The launcher always asks for the mask; it reaches the other kernels only by name.
             {"Msk", qlen > 1 && c.causal != Causal::no ? "1" : "0"},
             {"ps", "0"},
             {"qTile", "0"},
             {"quant_type", "0"}};
  // A kernel for one query length is listed as that length plus 10, and one for any length as 1.
  for (const int64_t mtp :
       qlen > 1 ? std::vector<int64_t>{qlen + 10, 1} : std::vector<int64_t>{0}) {
    for (const int64_t gqa : {c.gqa(), round_up<int64_t>(c.gqa(), 8)}) {
      wanted["Mtp"] = std::to_string(mtp);
      wanted["Gqa"] = std::to_string(gqa);
      wanted["Hp"] = std::to_string(c.high_precision);
      const Row* row = find_row(rows, wanted);
      // At level 1 the launcher takes any level, in the order of a hash table.
      if (row == nullptr && c.high_precision == 1) {
        wanted.erase("Hp");
        row = find_row(rows, wanted);
      }
      if (row != nullptr) return row->at("co_name");
    }
  }
  throw Unsupported("AITER has no kernel for Q in {}, KV in {}, GQA {}, qlen {} and pages of {}{}",
                    name_of(c.dtype), kv_type_of(c), c.gqa(), qlen, c.block_size,
                    c.high_precision > 0 ? " at this --high-precision" : "");
}

}  // namespace pa
