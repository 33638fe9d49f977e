// As asm_pa.cu chooses from pa_asm.csv.
#include "repro/case/refusal.hpp"
#include "repro/source/aiter_choice.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

using Row = AiterTable::Row;

const Row* find_plain(const AiterTable& table, Row wanted, const Case& c, int64_t qlen) {
  // The launcher always asks for the mask; it reaches the other kernels only by name.
  wanted.insert({{"Msk", qlen > 1 && c.causal != Causal::no ? "1" : "0"},
                 {"ps", "0"},
                 {"qTile", "0"},
                 {"quant_type", "0"}});
  // A kernel for one query length is listed as that length plus 10, and one for any length as 1.
  for (const int64_t mtp :
       qlen > 1 ? std::vector<int64_t>{qlen + 10, 1} : std::vector<int64_t>{0}) {
    for (const int64_t gqa : {c.gqa(), round_up<int64_t>(c.gqa(), 8)}) {
      wanted["Mtp"] = std::to_string(mtp);
      wanted["Gqa"] = std::to_string(gqa);
      wanted["Hp"] = std::to_string(c.high_precision);
      const Row* row = table.find(wanted);
      // At level 1 the launcher takes any level, in the order of a hash table.
      if (row == nullptr && c.high_precision == 1) {
        wanted.erase("Hp");
        row = table.find(wanted);
      }
      if (row != nullptr) return row;
    }
  }
  return nullptr;
}

/// The smallest tile that holds a sequence's rows. These kernels come at one level of precision.
const Row* find_persistent(const AiterTable& table, Row wanted, const Case& c, int64_t qlen) {
  const char* by_page = c.block_size == 256 ? "6" : "7";
  const bool scales_pages = c.kv_scale ? c.kv_scale == KvScale::page : c.block_size == 256;
  wanted.insert({{"ps", "1"}, {"quant_type", scales_pages ? by_page : "2"}});
  for (const int64_t tile : {16, 32, 40, 48, 64}) {
    wanted["qTile"] = std::to_string(tile);
    if (c.gqa() * qlen <= tile) return table.find(wanted);
  }
  return nullptr;
}

}  // namespace

std::string choose_paged_kernel(const AiterTable& table, const Case& c, int64_t qlen) {
  const Row wanted{{"qType", table_type(c.dtype, c)},
                   {"kvType", table_type(c.kv_dtype, c)},
                   {"blkSz", std::to_string(c.block_size)}};
  const Row* row =
      c.persistent ? find_persistent(table, wanted, c, qlen) : find_plain(table, wanted, c, qlen);
  if (row != nullptr) return row->at("co_name");
  throw Refusal(
      fmt::format("AITER has no {}kernel for Q in {}, KV in {}, GQA {}, qlen {} and pages of {}{}",
                  c.persistent ? "persistent " : "", wanted.at("qType"), wanted.at("kvType"),
                  c.gqa(), qlen, c.block_size,
                  c.high_precision > 0 ? " at this --high-precision" : ""),
      {"dtype", "kv_dtype", "gqa", "qlen", "block_size"});
}

}  // namespace pa
