// How AITER's launchers, in csrc/py_itfs_cu, choose a binary from their tables.
#pragma once

#include "repro/case/case.hpp"
#include "repro/case/spelling.hpp"
#include "repro/source/aiter_table.hpp"

namespace pa {

/// The name of the file for a call whose longest query has `qlen` tokens. Both throw Refusal when
/// AITER has no such kernel.
std::string choose_paged_kernel(const AiterTable& table, const Case& c, int64_t qlen);
std::string choose_mla_kernel(const AiterTable& table, const Case& c, int64_t qlen,
                              const std::string& arch);

/// False for a row of `mla_asm.csv` whose every shape the launcher sends to another row.
bool is_mla_row_reached(const AiterTable& table, const AiterTable::Row& row,
                        const std::string& arch);

/// DeepSeek V4's heads are all V. They have a launcher and a table of their own.
inline bool is_mla_v4(const Case& c) { return c.mla && c.head_size == 512; }

/// A type as the tables spell it. `auto` is the type of Q.
inline std::string table_type(DType type, const Case& c) {
  if (type == DType::automatic) type = c.dtype;
  return type == DType::fp8_e4m3 || type == DType::fp8_e4m3fnuz ? "fp8" : name_of(type);
}

}  // namespace pa
