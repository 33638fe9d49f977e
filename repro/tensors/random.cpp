#include "repro/tensors/random.hpp"

#include "repro/tensors/vectorise.hpp"

namespace pa {
namespace {

PA_VECTORISED void uniform(Random random, float* values, uint32_t count, float gain) {
  for (uint32_t i = 0; i < count; ++i) values[i] = random.uniform_at(i, gain);
}

PA_VECTORISED void normal(Random random, float* values, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) values[i] = random.normal_at(i);
}

}  // namespace

void Random::fill_uniform(std::span<float> values, float gain) const {
  uniform(*this, values.data(), static_cast<uint32_t>(values.size()), gain);
}

void Random::fill_normal(std::span<float> values) const {
  normal(*this, values.data(), static_cast<uint32_t>(values.size()));
}

}  // namespace pa
