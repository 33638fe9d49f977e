// Turns a function of one lane's operands into a handler for the whole wave.
#pragma once

#include <utility>

#include "sim/core/wave.hpp"
#include "sim/isa/types.hpp"

namespace pa::sim {

/// Fills `out` with a word that is not direct: a scalar in every lane, or a register's lanes after
/// their modifiers.
extern const Variants<void (*)(const Wave&, Word, Reg& out)> prepare_word;

/// Writes the registers at reg::result to the destination, through its modifiers and EXEC.
extern const Variants<void (*)(Wave&, const Instruction&)> commit_result;

/// The lanes of `word`. Each `slot`, from 0 to 5, holds one word at a time.
inline const Reg& fetch(Wave& wave, const Word& word, int slot) {
  if (word.direct) return wave.v[word.index()];
  Reg& prepared = wave.v[reg::sources + slot];
  prepare_word[wave.isa](wave, word, prepared);
  return prepared;
}

/// Source `n` of an instruction, lane by lane.
template <class T>
class Source {
 public:
  Source(Wave& wave, const Instruction& in, int n)
      : low_(fetch(wave, in.src[n].low, 2 * n).data()),
        high_(two_words ? fetch(wave, in.src[n].high, 2 * n + 1).data() : low_) {}
  T operator[](int lane) const { return from_words<T>(low_[lane], high_[lane]); }

 private:
  static constexpr bool two_words = type_of<T>.pair || type_of<T>.bits == 64;
  const u32* low_;
  const u32* high_;
};

/// A mask after three other sources is VCC.
template <>
class Source<bool> {
 public:
  Source(Wave& wave, const Instruction& in, int n) : flags_(&wave.v[reg::mask]) {
    spread(n < 3 ? wave.scalar(in.src[n]) : wave.pair(code::vcc), wave.v[reg::mask]);
  }
  bool operator[](int lane) const { return (*flags_)[lane] != 0; }

 private:
  const Reg* flags_;
};

template <>
class Source<LaneId> {
 public:
  Source(Wave& /*wave*/, const Instruction& /*in*/, int /*n*/) {}
  LaneId operator[](int lane) const { return {lane}; }
};

template <class T>
void put(Reg* regs, int lane, T value) {
  regs[0][lane] = static_cast<u32>(bits_of(value));
  if constexpr (sizeof(T) == 8) regs[1][lane] = field(bits_of(value), 63, 32);
}

/// Computes every lane, and lets EXEC pick the results that count. Inactive lanes get 0 in a mask.
template <class Result, class Function, class... Sources>
void compute(Wave& wave, const Instruction& in, Function function, Sources... sources) {
  constexpr bool is_mask = std::is_same_v<Result, bool>;
  constexpr bool carries = requires(Result result) { result.carry; };
  const LaneMask exec = wave.exec();
  const bool direct = is_mask || (in.dst.direct && exec == all_lanes);
  Reg* out = &wave.v[direct ? in.dst.index : reg::result];
  u32* flags = wave.v[reg::mask].data();
  for_each_lane([=](int lane) {
    if constexpr (is_mask) {
      flags[lane] = ones_if(function(sources[lane]...));
    } else if constexpr (carries) {
      Result result = function(sources[lane]...);  // GCC 12 does not vectorise a const one.
      put(out, lane, result.value);
      flags[lane] = ones_if(result.carry);
    } else {
      put(out, lane, function(sources[lane]...));
    }
  });
  if (!direct) commit_result[wave.isa](wave, in);
  if constexpr (is_mask || carries) wave.set_pair(in.sdst, collect(wave.v[reg::mask]) & exec);
}

template <class Function, class Result, class... Args>
void apply_lanewise(Wave& wave, const Instruction& in, Function function,
                    Signature<Result, Args...> /*signature*/) {
  // The thread is in the wave's f32 mode, which must not touch f64.
  constexpr bool uses_f64 = (std::is_same_v<Args, f64> || ...) || std::is_same_v<Result, f64>;
  const KeepDenormals keep(uses_f64 ? wave.mode.f32_denormals() : Denormals::keep);
  [&]<size_t... N>(std::index_sequence<N...>) {
    compute<Result>(wave, in, function, Source<Args>(wave, in, N)...);
  }(std::index_sequence_for<Args...>{});
}

template <auto Function>
void run_lanewise(Wave& wave, const Instruction& in) {
  apply_lanewise(
      wave, in, [](auto... values) { return Function(values...); }, signature_of(Function));
}

/// The semantics "D = Function(S0, S1, S2) in each active lane".
template <auto Function>
constexpr Semantics lanes = with_types(untuned<run_lanewise<Function>>, signature_of(Function));

/// The same, for an opcode that inner loops are made of.
template <auto Function>
constexpr Semantics hot = with_types(tuned<run_lanewise<Function>>, signature_of(Function));

/// An integer opcode that CLAMP turns into `Saturating`.
template <auto Saturating>
constexpr Semantics or_clamped(Semantics wrapping) {
  wrapping.saturating = run_lanewise<Saturating>;
  return wrapping;
}

template <auto Function, class Result, class... Args>
constexpr auto make_packed(Signature<Result, Args...> /*signature*/) {
  return [](Pair<Args>... pairs) {
    return Pair<Result>{Function(pairs.low...), Function(pairs.high...)};
  };
}

/// `Function` on both elements of packed operands.
template <auto Function>
constexpr auto packed = make_packed<Function>(signature_of(Function));

}  // namespace pa::sim
