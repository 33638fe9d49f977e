// What llvm-objdump makes of machine code, and samples of every encoding to give it.
#pragma once

#include <map>

#include "sim/decode/instruction.hpp"
#include "tests/sim/harness.hpp"

namespace pa::test {

struct Listed {
  std::string mnemonic;  ///< ".long" for what is no instruction.
  std::string operands;
  int size = 0;
};

/// By address.
std::map<uint64_t, Listed> disassemble(const std::string& object);

/// An encoding's fixed bits, where its opcode goes, and operand fields of which at least one suits
/// each of its opcodes.
struct Layout {
  sim::Encoding encoding;
  uint64_t fixed;
  int opcode_shift;
  std::vector<uint64_t> operands;
};

extern const std::vector<Layout> layouts;

class WithListings : public WithLlvm {
 protected:
  /// Each sample is the bits of one instruction.
  static std::vector<Listed> disassemble_each(const std::vector<uint64_t>& samples,
                                              sim::Target target);
};

}  // namespace pa::test
