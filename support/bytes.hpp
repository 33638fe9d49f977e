// Raw bytes: bounds-checked reads from untrusted files, and size arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "support/errors.hpp"

namespace pa {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

constexpr uint64_t KiB = 1024;
constexpr uint64_t MiB = 1024 * KiB;
constexpr uint64_t GiB = 1024 * MiB;

template <class T>
constexpr T ceil_div(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return ceil_div(value, multiple) * multiple;
}

inline ByteView bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// `size` bytes at `offset`. Throws ToolError when they are not all there.
inline ByteView slice(ByteView bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw ToolError("truncated or damaged: needs {} bytes at offset {}, and has {} in all", size,
                    offset, bytes.size());
  }
  return bytes.subspan(offset, size);
}

/// The little-endian value at `offset`, at any alignment. Throws like slice().
template <class T>
T read_at(ByteView bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

}  // namespace pa
