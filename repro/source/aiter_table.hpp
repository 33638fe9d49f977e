// `pa_asm.csv`, and how AITER's launcher, csrc/py_itfs_cu/asm_pa.cu, chooses a binary from it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "repro/case/case.hpp"

namespace pa {

class AiterTable {
 public:
  /// Throws ToolError on damage.
  explicit AiterTable(std::string_view text);

  /// The name of the file for a call whose longest query has `qlen` tokens. Throws Refusal when
  /// AITER has no such kernel.
  std::string choose(const Case& c, int64_t qlen) const;

  /// The file's row as KernelFile::listing has it, or "". Of several rows, what they agree on.
  std::string listing_of(const std::string& file_name) const;

 private:
  using Row = std::map<std::string, std::string>;

  const Row* find(const Row& wanted) const;

  std::vector<Row> rows_;
};

}  // namespace pa
