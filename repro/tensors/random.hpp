// Counter-based random numbers. A value depends only on the seed and on where it goes, so any page
// can be generated alone, in any order, on any number of threads.
#pragma once

#include <cstdint>
#include <span>

namespace pa {

/// What a stream of numbers is for. The values are part of the inputs' definition: only append.
enum class Stream { k, v, stale_k, stale_v, q, pages, sinks, sample };

class Random {
 public:
  Random(int64_t seed, Stream stream) : key_(mix(mix(seed) + static_cast<uint64_t>(stream))) {}

  /// An independent stream for each index.
  Random operator[](int64_t index) const {
    return Random(mix(key_ + static_cast<uint64_t>(index)));
  }

  /// From 0 up to, but not including, `bound`.
  int64_t below(int64_t bound) const { return static_cast<int64_t>(key_ % bound); }
  float between(float low, float high) const {
    return low + (high - low) * static_cast<float>(key_ >> 40) * 0x1p-24F;
  }

  /// In (-gain, gain).
  void fill_uniform(std::span<float> values, float gain) const;
  /// Mean 0 and variance 1: the sum of four uniform values, which needs no library function.
  void fill_normal(std::span<float> values) const;
  static constexpr float largest_normal = 3.4641016F;

 private:
  explicit Random(uint64_t key) : key_(key) {}

  /// The output function of SplitMix64.
  static constexpr uint64_t mix(uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }

  uint64_t key_;
};

}  // namespace pa
