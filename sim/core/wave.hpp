// The state of one wave, and what it shares with the others of its workgroup.
#pragma once

#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "sim/core/global_view.hpp"
#include "sim/core/host_cpu.hpp"
#include "sim/core/launch.hpp"
#include "sim/core/loads_in_flight.hpp"
#include "sim/decode/instruction.hpp"

namespace pa::sim {

class Observer;

struct Shared {
  const Launch& launch;
  GlobalView* global = nullptr;  ///< That of the workgroup that is running.
  std::vector<std::byte> lds;
  std::vector<Observer*> observers;
  /// Set by the accesses with which a workgroup can wait for another: atomics and coherent loads.
  bool polled = false;
};

/// The MODE register.
struct Mode {
  static constexpr u32 gpr_index_enable = 1U << 27;
  u32 bits = 0;

  Denormals f32_denormals() const { return Denormals(field(bits, 5, 4)); }
  bool dx10_clamp() const { return bit(bits, 8); }
  bool ieee() const { return bit(bits, 9); }
  bool fp16_ovfl() const { return bit(bits, 23); }
  bool indexes_gprs() const { return (bits & gpr_index_enable) != 0; }

  /// Throws Fault for a setting that the simulator lacks.
  void check() const;
};

struct Wave {
  enum class State : u8 {
    running,
    yielding,  ///< Ready to run, after the other waves have had a turn.
    at_barrier,
    ended,
  };

  Wave(Shared& workgroup, int number)
      : isa(workgroup.launch.code.isa), index(number), shared(workgroup) {}

  /// A word that is not in a vector register, before its modifiers.
  u32 scalar(Word word) const {
    if (word.code < code::constant) [[likely]] {
      if (word.code == code::scc) return scc ? 1 : 0;
      if (word.code == code::vccz) return pair(code::vcc) == 0 ? 1 : 0;
      if (word.code == code::execz) return exec() == 0 ? 1 : 0;
      return s[word.code];
    }
    return word.constant;
  }
  u64 scalar(const Operand& operand) const {
    return join_words(scalar(operand.low), scalar(operand.high));
  }

  u64 pair(int first) const {
    u64 value = 0;
    std::memcpy(&value, &s[first], sizeof value);
    return value;
  }
  void set_pair(int first, u64 value) { std::memcpy(&s[first], &value, sizeof value); }

  LaneMask exec() const { return pair(code::exec); }
  void set_exec(LaneMask mask) { set_pair(code::exec, mask); }

  /// The address of the instruction after `in`, as the kernel sees it.
  u64 address_after(const Instruction& in) const {
    return shared.launch.code.image.load_address + in.pc + in.size;
  }
  void jump_to(u64 address) {
    const Code& code = shared.launch.code;
    next = code.instruction_at(address - code.image.load_address);
  }
  /// Jumps by the instruction's immediate, which counts words.
  void branch(const Instruction& in) { jump_to(address_after(in) + i64{in.immediate} * 4); }

  std::array<Reg, reg::count> v;
  /// By operand number. The longest scalar load, 16 words, fits after any of them.
  std::array<u32, code::scalar_end + 16> s{};
  const Instruction* next = nullptr;
  State state = State::ended;
  bool scc = false;
  HostIsa isa;
  Mode mode;
  int index;
  u64 clock = 0;
  Shared& shared;
  LoadsInFlight loads;
  std::vector<std::byte> scratch;  ///< Launch::scratch_size bytes for lane 0, then for lane 1...
};

}  // namespace pa::sim
