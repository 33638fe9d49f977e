// How the four vector memory encodings form each lane's address, and which memory it reaches.
#pragma once

#include "sim/core/access.hpp"
#include "sim/decode/instruction.hpp"

namespace pa::sim {

/// Each moves `size` bytes for every active lane, as access.hpp describes.
struct Addressing {
  void (*load)(Wave&, const Instruction&, u32 size, Reg* out);
  void (*store)(Wave&, const Instruction&, u32 size, const Reg* data);
  void (*update)(Wave&, const Instruction&, u32 size, const Atomic& atomic, Reg* out);
};

extern const Addressing buffer_addressing;
extern const Addressing flat_addressing;
extern const Addressing global_addressing;
extern const Addressing scratch_addressing;

inline const Addressing& addressing_of(const Instruction& in) {
  return in.encoding == Encoding::global  ? global_addressing
         : in.encoding == Encoding::mubuf ? buffer_addressing
         : in.encoding == Encoding::flat  ? flat_addressing
                                          : scratch_addressing;
}

}  // namespace pa::sim
