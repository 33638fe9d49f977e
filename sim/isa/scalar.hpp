// Turns a function of scalar operands into a handler.
#pragma once

#include <utility>

#include "sim/core/wave.hpp"
#include "sim/isa/arithmetic.hpp"

namespace pa::sim {

/// Source `n`. A `bool` stands for SCC.
template <class T>
T scalar_source(const Wave& wave, const Instruction& in, int n) {
  if constexpr (std::is_same_v<T, bool>) {
    return wave.scc;
  } else if constexpr (sizeof(T) == 8) {
    return static_cast<T>(wave.scalar(in.src[n]));
  } else {
    return static_cast<T>(wave.scalar(in.src[n].low));
  }
}

/// Writes SDST. A `bool`, or a carry, goes to SCC.
template <class T>
void set_scalar_result(Wave& wave, const Instruction& in, T result) {
  if constexpr (std::is_same_v<T, bool>) {
    wave.scc = result;
  } else if constexpr (requires { result.carry; }) {
    set_scalar_result(wave, in, result.value);
    wave.scc = result.carry;
  } else if constexpr (sizeof(T) == 8) {
    wave.set_pair(in.sdst, static_cast<u64>(result));
  } else {
    wave.s[in.sdst] = static_cast<u32>(result);
  }
}

template <auto Function, bool SccIsNonzero>
void run_scalar(Wave& wave, const Instruction& in) {
  const auto result = [&]<class Result, class... Args>(Signature<Result, Args...>) {
    return [&]<size_t... N>(std::index_sequence<N...>) {
      return Function(scalar_source<Args>(wave, in, N)...);
    }(std::index_sequence_for<Args...>{});
  }(signature_of(Function));
  set_scalar_result(wave, in, result);
  if constexpr (SccIsNonzero) wave.scc = result != 0;
}

/// The semantics "D = Function(S0, S1)".
template <auto Function>
constexpr Semantics scalar =
    with_types(untuned<run_scalar<Function, false>>, signature_of(Function));

/// The same, and "SCC = D != 0".
template <auto Function>
constexpr Semantics tested =
    with_types(untuned<run_scalar<Function, true>>, signature_of(Function));

/// The carry is signed overflow.
inline Carrying<i32> add_signed(i32 a, i32 b) { return {add(a, b), i64{a} + b != add(a, b)}; }

}  // namespace pa::sim
