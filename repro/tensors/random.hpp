// Counter-based random numbers. A value depends only on the seed and on where it goes, so any page
// can be generated alone, in any order, on any number of threads.
#pragma once

#include <cstdint>
#include <span>

namespace pa {

/// What a stream of numbers is for. The values are part of the inputs' definition: only append.
enum class Stream { k, v, stale_k, stale_v, q, pages, sinks, sample, shapes };

/// The output function of SplitMix64. No two arguments give the same result.
constexpr uint64_t scramble(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

class Random {
 public:
  constexpr Random(int64_t seed, Stream stream)
      : key_(scramble(scramble(seed) + static_cast<uint64_t>(stream))) {}

  /// An independent stream for each index.
  constexpr Random operator[](int64_t index) const {
    return Random(scramble(key_ + static_cast<uint64_t>(index)));
  }

  /// From 0 up to, but not including, `bound`.
  int64_t below(int64_t bound) const { return static_cast<int64_t>(key_ % bound); }
  constexpr float between(float low, float high) const {
    return low + (high - low) * static_cast<float>(key_ >> 40) * 0x1p-24F;
  }

  /// In (-gain, gain).
  [[gnu::always_inline]] constexpr float uniform_at(uint32_t index, float gain) const {
    const int32_t odd = static_cast<int32_t>(bits_at(index)) >> 7 | 1;
    return static_cast<float>(odd) * 0x1p-24F * gain;
  }
  /// Mean 0 and variance 1: the sum of four uniform values, which needs no library function.
  [[gnu::always_inline]] constexpr float normal_at(uint32_t index) const {
    const uint32_t a = bits_at(2 * index);
    const uint32_t b = bits_at(2 * index + 1);
    const auto sum = static_cast<int32_t>((a & 0xffff) + (a >> 16) + (b & 0xffff) + (b >> 16));
    return static_cast<float>(sum - 2 * 0xffff) * 0x1p-17F * largest_normal;
  }
  static constexpr float largest_normal = 3.4641016F;

  /// The same values, from index 0 on.
  void fill_uniform(std::span<float> values, float gain) const;
  void fill_normal(std::span<float> values) const;

 private:
  constexpr explicit Random(uint64_t key) : key_(key) {}

  /// A 32-bit hash, which vectorises where a 64-bit one does not. The multipliers are
  /// MurmurHash3's.
  [[gnu::always_inline]] constexpr uint32_t bits_at(uint32_t index) const {
    uint32_t x = static_cast<uint32_t>(key_) + index * 0x9e3779b9U;
    x = (x ^ x >> 16) * 0x85ebca6bU ^ static_cast<uint32_t>(key_ >> 32);
    x = (x ^ x >> 13) * 0xc2b2ae35U;
    return x ^ x >> 16;
  }

  uint64_t key_;
};

}  // namespace pa
