#include "repro/tensors/random.hpp"

#include "repro/tensors/vectorise.hpp"

namespace pa {
namespace {

/// A 32-bit hash, which vectorises where a 64-bit one does not. The multipliers are MurmurHash3's.
[[gnu::always_inline]] inline uint32_t bits_at(uint64_t key, uint32_t index) {
  uint32_t x = static_cast<uint32_t>(key) + index * 0x9e3779b9U;
  x = (x ^ x >> 16) * 0x85ebca6bU ^ static_cast<uint32_t>(key >> 32);
  x = (x ^ x >> 13) * 0xc2b2ae35U;
  return x ^ x >> 16;
}

PA_VECTORISED void uniform(uint64_t key, float* values, uint32_t count, float gain) {
  for (uint32_t i = 0; i < count; ++i) {
    const int32_t odd = static_cast<int32_t>(bits_at(key, i)) >> 7 | 1;
    values[i] = static_cast<float>(odd) * 0x1p-24F * gain;
  }
}

PA_VECTORISED void normal(uint64_t key, float* values, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t a = bits_at(key, 2 * i);
    const uint32_t b = bits_at(key, 2 * i + 1);
    const auto sum = static_cast<int32_t>((a & 0xffff) + (a >> 16) + (b & 0xffff) + (b >> 16));
    values[i] = static_cast<float>(sum - 2 * 0xffff) * 0x1p-17F * Random::largest_normal;
  }
}

}  // namespace

void Random::fill_uniform(std::span<float> values, float gain) const {
  uniform(key_, values.data(), static_cast<uint32_t>(values.size()), gain);
}

void Random::fill_normal(std::span<float> values) const {
  normal(key_, values.data(), static_cast<uint32_t>(values.size()));
}

}  // namespace pa
