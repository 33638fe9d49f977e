// What an instruction reads and writes, and which counter tells when it is complete. The schedules
// and the search for hazards learn these here alone.
#pragma once

#include <array>
#include <string>

#include "sim/decode/opcode.hpp"

namespace pa::sim {

/// Consecutive registers, numbered as operands are. The default is none.
struct Registers {
  u16 first = 0;
  u16 count = 0;

  bool is_vector() const { return first >= code::vector; }

  /// Those that are in `other` too.
  Registers operator&(Registers other) const {
    const int begin = std::max(first, other.first);
    const int end = std::min(first + count, other.first + other.count);
    if (begin >= end) return {};
    return {static_cast<u16>(begin), static_cast<u16>(end - begin)};
  }
  explicit operator bool() const { return count != 0; }
  bool operator==(const Registers&) const = default;
};

/// As llvm-objdump prints them: "v3", "a[0:3]", "vcc".
std::string name_of(Registers registers);

/// The queue in which a memory instruction waits to complete.
enum class Queue : u8 {
  none,
  vector_memory,  ///< In order, counted by vmcnt.
  lds,            ///< In order, counted by lgkmcnt.
  scalar_memory,  ///< In any order, counted by lgkmcnt.
  flat,           ///< Both of the first two.
};

constexpr Queue queue_of(const Instruction& in) {
  switch (in.encoding) {
    case Encoding::smem:
      return Queue::scalar_memory;
    case Encoding::ds:
      return Queue::lds;
    case Encoding::flat:
      return Queue::flat;
    case Encoding::mubuf:
    case Encoding::mtbuf:
    case Encoding::global:
    case Encoding::scratch:
      return Queue::vector_memory;
    default:
      return Queue::none;
  }
}

/// Whether `in` takes a place in `queue`, which is not `flat`.
constexpr bool enters(const Instruction& in, Queue queue) {
  return queue_of(in) == queue || (queue_of(in) == Queue::flat && queue != Queue::scalar_memory);
}

/// What an s_waitcnt waits for. A counter's largest value asks for no wait at all.
class Wait {
 public:
  explicit Wait(const Instruction& in)
      : vmcnt_(field(in.bits, 15, 14) << 4 | field(in.bits, 3, 0)),
        lgkmcnt_(field(in.bits, 11, 8)) {}

  /// Whether an instruction in `queue` is complete, when `later` ones have entered it since.
  bool covers(Queue queue, u64 later) const {
    if (queue == Queue::scalar_memory) return lgkmcnt_ == 0;
    if (queue == Queue::lds) return lgkmcnt_ != 15 && lgkmcnt_ <= later;
    return vmcnt_ != 63 && vmcnt_ <= later;
  }

 private:
  u32 vmcnt_;
  u32 lgkmcnt_;
};

constexpr bool is_wait(const Instruction& in) {
  return in.encoding == Encoding::sopp && in.number == 0x0c;
}

/// Scalar arithmetic and comparisons: every scalar encoding but those of control and memory.
constexpr bool is_scalar_arithmetic(const Instruction& in) {
  using enum Encoding;
  return in.encoding == sop1 || in.encoding == sop2 || in.encoding == sopc || in.encoding == sopk;
}

/// Vector ALU and matrix instructions.
constexpr bool is_vector_alu(const Instruction& in) {
  using enum Encoding;
  return in.encoding == vop1 || in.encoding == vop2 || in.encoding == vopc || in.encoding == vop3 ||
         in.encoding == vop3p || in.encoding == mfma;
}

/// For a vector memory instruction: whether its data goes to the LDS, and not to registers.
constexpr bool loads_into_lds(const Instruction& in) {
  return in.opcode->has(reads_m0) || (in.encoding == Encoding::mubuf && bit(in.bits, 16));
}

/// For a vector memory atomic: whether SC0 asks for the value that was in memory.
constexpr bool atomic_returns(const Instruction& in) {
  return bit(in.bits, in.encoding == Encoding::mubuf ? 14 : 16);
}

/// For a load: whether SC1 makes it see the stores of the whole device.
constexpr bool is_coherent_load(const Instruction& in) {
  return enters(in, Queue::vector_memory) && bit(in.bits, in.encoding == Encoding::mubuf ? 15 : 25);
}

/// SCC is left out, and so is EXEC where it only picks the lanes: no hazard involves them.
struct Effects {
  /// The three sources in their order, then a buffer's scalar offset, then VCC or M0.
  std::array<Registers, 5> reads;
  /// The result, then a carry or the source of a swap, then EXEC.
  std::array<Registers, 3> writes;
};

/// False for an opcode that the simulator lacks. Its effects are then empty.
bool has_known_effects(const Instruction& in);

/// The first of Effects::writes.
Registers result_of(const Instruction& in);

Effects effects_of(const Instruction& in);

}  // namespace pa::sim
