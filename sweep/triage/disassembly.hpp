#pragma once

#include <string>

#include "repro/case/record.hpp"

namespace pa::sweep {

/// Wholly empty for a record that has no pc.
struct Disassembly {
  std::string text;         ///< The instructions around the pc, with that one marked.
  std::string source_line;  ///< "FILE:LINE", where the binary has line tables.
  std::string why_none;
};

/// At the record's fault, or else at the store that `--trace` found.
Disassembly disassembly_around_fault(const Record& record);

}  // namespace pa::sweep
