// Which of a kernel's instructions ran. Only sim can tell.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pa {

/// Instructions in a row, none of which ran.
struct CodeGap {
  int64_t first = 0;  ///< Counted from the kernel's first instruction.
  int64_t count = 0;
  int64_t address = 0;  ///< As llvm-objdump prints it.
  int64_t end_address = 0;
};

struct KernelCoverage {
  std::string sha256;  ///< Of its binary.
  std::string arch;
  std::string symbol;
  int64_t instructions = 0;
  std::vector<CodeGap> gaps;  ///< In order.

  int64_t reached() const;
};

/// One entry for each kernel that was launched.
using Coverage = std::vector<KernelCoverage>;

/// Afterwards `all` has what ran in either.
void add_coverage(Coverage& all, const Coverage& more);

/// From 0 to 1, over all the kernels. There must be one.
double share_reached(const Coverage& coverage);
/// "98.4%". It is rounded down, so that only all is "100%".
std::string percent_text(double share);
/// "0x2a40..0x2b10 (31)" for each gap, with its count of instructions.
std::vector<std::string> gap_texts(const KernelCoverage& kernel);

}  // namespace pa
