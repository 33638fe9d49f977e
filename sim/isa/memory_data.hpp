// What the DS and vector memory tables share: the forms of their data, and their atomic operations.
#pragma once

#include "sim/core/access.hpp"
#include "sim/core/wave.hpp"
#include "sim/isa/arithmetic.hpp"

namespace pa::sim {

inline const Reg* data_of(const Wave& wave, const Instruction& in) {
  return &wave.v[in.src[1].low.index()];
}

inline Reg high_halves(const Reg& data) {
  Reg halves;
  for_each_lane([&](int lane) { halves[lane] = data[lane] >> 16; });
  return halves;
}

/// After a load of `size` bytes.
inline void extend_sign(LaneMask lanes, u32 size, Reg& loaded) {
  Reg extended;
  for_each_lane([&](int lane) { extended[lane] = sign_extend(loaded[lane], 8 * size); });
  copy_lanes(lanes, extended, loaded);
}

/// Lane L's address is `first` + L x `stride`.
inline LocalAccess consecutive(LaneMask lanes, u32 first, u32 stride, u32 size) {
  LocalAccess access(lanes, size);
  for_each_lane([&](int lane) { access.address[lane] = first + lane * stride; });
  return access;
}

template <class T>
T exchange(T /*memory*/, T data) {
  return data;
}

template <class T>
T increment(T memory, T limit) {
  return memory >= limit ? 0 : memory + 1;
}

template <class T>
T decrement(T memory, T limit) {
  return memory == 0 || memory > limit ? limit : memory - 1;
}

template <class T>
u32 add_pairs(u32 memory, u32 data) {
  const auto sum = [](u32 a, u32 b) { return add(from_words<T>(a), from_words<T>(b)); };
  return bits_of(Pair<T>{sum(memory, data), sum(memory >> 16, data >> 16)});
}

template <class Result, class... Args>
constexpr u32 result_size(Signature<Result, Args...> /*signature*/) {
  return sizeof(Result);
}

template <auto Combine>
constexpr u32 size_of_result = result_size(signature_of(Combine));

template <class Result, class... Args>
constexpr u8 argument_count(Signature<Result, Args...> /*signature*/) {
  return sizeof...(Args);
}

/// The operands that an atomic takes beside the value in memory.
template <auto Combine>
constexpr u8 data_count = argument_count(signature_of(Combine)) - 1;

/// `Combine`, of the value in memory and one or two operands, as an Atomic::combine.
template <auto Combine>
u64 on_bits(u64 memory, u64 data, u64 second) {
  return [&]<class T, class... Args>(Signature<T, Args...>) -> u64 {
    const auto value = [](u64 bits) {
      return from_words<T>(field(bits, 31, 0), field(bits, 63, 32));
    };
    if constexpr (sizeof...(Args) == 3) {
      return bits_of(Combine(value(memory), value(data), value(second)));
    } else {
      return bits_of(Combine(value(memory), value(data)));
    }
  }(signature_of(Combine));
}

}  // namespace pa::sim
