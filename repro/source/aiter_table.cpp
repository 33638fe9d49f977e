#include "repro/source/aiter_table.hpp"

#include <algorithm>

#include "repro/case/refusal.hpp"
#include "repro/case/spelling.hpp"
#include "support/bytes.hpp"
#include "support/csv.hpp"

namespace pa {
namespace {

std::string kv_type_of(const Case& c) {
  if (c.kv_dtype == DType::fp8_e4m3 || c.kv_dtype == DType::fp8_e4m3fnuz) return "fp8";
  return name_of(c.kv_dtype == DType::automatic ? c.dtype : c.kv_dtype);
}

}  // namespace

AiterTable::AiterTable(std::string_view text) {
  CsvReader reader(text);
  const auto header = reader.next();
  if (!header) throw ToolError("AITER's pa_asm.csv is empty");
  while (const auto line = reader.next()) {
    // Older revisions lack these columns, and have only such kernels.
    Row row{{"blkSz", "16"}, {"ps", "0"}, {"qTile", "0"}, {"quant_type", "0"}};
    for (size_t i = 0; i < std::min(line->cells.size(), header->cells.size()); ++i) {
      const std::string& column = header->cells[i];
      if (!line->cells[i].empty()) row[column == "knl_file" ? "co_name" : column] = line->cells[i];
    }
    if (!row.contains("co_name"))
      throw ToolError("line {} of AITER's pa_asm.csv names no file", line->line);
    rows_.push_back(std::move(row));
  }
}

const AiterTable::Row* AiterTable::find(const Row& wanted) const {
  const auto found = std::ranges::find_if(
      rows_, [&](const Row& row) { return std::ranges::includes(row, wanted); });
  return found == rows_.end() ? nullptr : &*found;
}

std::string AiterTable::choose(const Case& c, int64_t qlen) const {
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
      const Row* row = find(wanted);
      // At level 1 the launcher takes any level, in the order of a hash table.
      if (row == nullptr && c.high_precision == 1) {
        wanted.erase("Hp");
        row = find(wanted);
      }
      if (row != nullptr) return row->at("co_name");
    }
  }
  throw Refusal(
      fmt::format("AITER has no kernel for Q in {}, KV in {}, GQA {}, qlen {} and pages of {}{}",
                  name_of(c.dtype), kv_type_of(c), c.gqa(), qlen, c.block_size,
                  c.high_precision > 0 ? " at this --high-precision" : ""),
      {"dtype", "kv_dtype", "gqa", "qlen", "block_size"});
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
