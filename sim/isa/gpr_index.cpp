#include "sim/isa/gpr_index.hpp"

#include "sim/core/fault.hpp"

namespace pa::sim {

void execute_indexed(Wave& wave, const Instruction& in) {
  if (!is_vector_alu(in)) return in.execute(wave, in);
  if (in.form == Form::dpp || in.encoding == Encoding::mfma) {
    unsupported("VGPR indexing with DPP or a matrix instruction");
  }

  const u32 m0 = wave.s[code::m0];
  const int vgpr_end = std::min<int>(wave.shared.launch.code.registers.vgpr_end, reg::first_agpr);
  const auto indexed = [&](int index) {
    index += static_cast<int>(field(m0, 7, 0));
    if (index >= vgpr_end) unsupported("VGPR indexing beyond the kernel's VGPRs");
    return static_cast<u16>(index);
  };
  Instruction moved = in;
  for (int n = 0; n < 3; ++n) {
    for (Word* word : {&moved.src[n].low, &moved.src[n].high}) {
      if (bit(m0, 12 + n) && word->is_vector()) word->code = code::vector + indexed(word->index());
    }
  }
  if (bit(m0, 15)) moved.dst.index = indexed(moved.dst.index);
  moved.execute(wave, moved);
}

}  // namespace pa::sim
