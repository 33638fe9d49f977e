// The types that a tensor can hold, and their conversions to and from float.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "repro/tensors/element_code.hpp"

namespace pa {

int64_t size_of(Element type);
bool holds_integers(Element type);
std::string_view element_name(Element type);
Element element_named(std::string_view name);

/// The value that the largest magnitude is scaled to in an 8-bit type.
float largest_value(Element type);

/// Rounds to nearest, ties to even. int8 has no NaN, and takes -128 for it.
void encode(Element type, std::span<const float> values, std::byte* out);
void decode(Element type, const std::byte* in, std::span<float> values);

/// For scaling values into an 8-bit type and back. NaN counts as the largest.
float largest_magnitude(std::span<const float> values);
void multiply(std::span<float> values, float factor);

/// A byte that makes NaN when it fills an element.
std::byte nan_byte(Element type);

}  // namespace pa
