// A Program's inside: its image, and the instructions of its executable part.
#pragma once

#include <vector>

#include "sim/decode/decoder.hpp"
#include "sim/sim.hpp"

namespace pa::sim {

struct Program::Decoded {
  /// Throws ToolError when the executable part does not lie in the image.
  explicit Decoded(Image loaded);

  /// The instruction that starts at `offset` in the image. Throws Fault when none does.
  const Instruction* instruction_at(u64 offset) const;

  Image image;  ///< Kernels write to its globals, which so last from one dispatch to the next.
  HostIsa isa = choose_host_isa();
  RegisterUse registers;
  /// In address order. The last one is no instruction: it stops a wave that runs off the end.
  std::vector<Instruction> instructions;

 private:
  static constexpr u32 no_instruction = UINT32_MAX;
  std::vector<u32> index_of_word_;
};

using Code = Program::Decoded;

}  // namespace pa::sim
