#include "repro/tensors/element.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "repro/tensors/vectorise.hpp"
#include "support/errors.hpp"
#include "support/minifloat.hpp"

namespace pa {
namespace {

struct ElementFacts {
  std::string_view name;
  int64_t size;
  float largest;
};

constexpr auto facts = std::to_array<ElementFacts>({
    {"bf16", 2, Bf16::largest()},
    {"fp16", 2, Fp16::largest()},
    {"fp32", 4, 0x1.fffffep127F},
    {"int8", 1, 127},
    {"fp8_e4m3", 1, Fp8E4M3::largest()},
    {"fp8_e4m3fnuz", 1, Fp8E4M3Fnuz::largest()},
    {"fp8_e5m2", 1, Fp8E5M2::largest()},
    {"int32", 4, 0x1p31F},
    {"int64", 8, 0x1p63F},
});

const ElementFacts& facts_of(Element type) { return facts.at(static_cast<size_t>(type)); }

template <class Stored, class Convert>
[[gnu::always_inline]] inline void store_each(std::span<const float> values,
                                              std::byte* __restrict out, Convert convert) {
  for (size_t i = 0; i < values.size(); ++i) {
    const auto stored = static_cast<Stored>(convert(values[i]));
    std::memcpy(out + i * sizeof stored, &stored, sizeof stored);
  }
}

template <class Stored, class Convert>
[[gnu::always_inline]] inline void load_each(const std::byte* __restrict in,
                                             std::span<float> values, Convert convert) {
  for (size_t i = 0; i < values.size(); ++i) {
    Stored stored;
    std::memcpy(&stored, in + i * sizeof stored, sizeof stored);
    values[i] = static_cast<float>(convert(stored));
  }
}

constexpr auto unchanged = [](auto value) { return value; };

template <Element Type>
constexpr auto encoder = [](float value) { return code_of(Type, value); };
template <class Format>
constexpr auto decoder = [](uint32_t code) { return Format::decode(code); };

}  // namespace

bool holds_integers(Element type) {
  return type == Element::int8 || type == Element::int32 || type == Element::int64;
}

int64_t size_of(Element type) { return facts_of(type).size; }
std::string_view element_name(Element type) { return facts_of(type).name; }
float largest_value(Element type) { return facts_of(type).largest; }

Element element_named(std::string_view name) {
  const auto* found = std::ranges::find(facts, name, &ElementFacts::name);
  if (found == facts.end()) throw UsageError("there is no type {}", name);
  return static_cast<Element>(found - facts.begin());
}

PA_VECTORISED void encode(Element type, std::span<const float> values, std::byte* out) {
  // clang-format off
  switch (type) {
    case Element::bf16:     return store_each<uint16_t>(values, out, encoder<Element::bf16>);
    case Element::fp16:     return store_each<uint16_t>(values, out, encoder<Element::fp16>);
    case Element::fp32:     return store_each<float>(values, out, unchanged);
    case Element::int8:     return store_each<uint8_t>(values, out, encoder<Element::int8>);
    case Element::e4m3:     return store_each<uint8_t>(values, out, encoder<Element::e4m3>);
    case Element::e4m3fnuz: return store_each<uint8_t>(values, out, encoder<Element::e4m3fnuz>);
    case Element::e5m2:     return store_each<uint8_t>(values, out, encoder<Element::e5m2>);
    case Element::int32:    return store_each<int32_t>(values, out, unchanged);
    case Element::int64:    return store_each<int64_t>(values, out, unchanged);
  }
  // clang-format on
}

PA_VECTORISED void decode(Element type, const std::byte* in, std::span<float> values) {
  // clang-format off
  switch (type) {
    case Element::bf16:     return load_each<uint16_t>(in, values, decoder<Bf16>);
    case Element::fp16:     return load_each<uint16_t>(in, values, decoder<Fp16>);
    case Element::fp32:     return load_each<float>(in, values, unchanged);
    case Element::int8:     return load_each<int8_t>(in, values, unchanged);
    case Element::e4m3:     return load_each<uint8_t>(in, values, decoder<Fp8E4M3>);
    case Element::e4m3fnuz: return load_each<uint8_t>(in, values, decoder<Fp8E4M3Fnuz>);
    case Element::e5m2:     return load_each<uint8_t>(in, values, decoder<Fp8E5M2>);
    case Element::int32:    return load_each<int32_t>(in, values, unchanged);
    case Element::int64:    return load_each<int64_t>(in, values, unchanged);
  }
  // clang-format on
}

PA_VECTORISED float largest_magnitude(std::span<const float> values) {
  int32_t largest = 0;  // Magnitudes sort as their bits do, and integers vectorise.
  for (const float value : values)
    largest = std::max(largest, std::bit_cast<int32_t>(value) & INT32_MAX);
  return std::bit_cast<float>(largest);
}

PA_VECTORISED void multiply(std::span<float> values, float factor) {
  for (float& value : values) value *= factor;
}

std::byte nan_byte(Element type) {
  return type == Element::e4m3fnuz || type == Element::int8 ? std::byte{0x80} : std::byte{0xff};
}

}  // namespace pa
