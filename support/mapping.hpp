#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace pa {

/// Memory from mmap. It starts as zeros and costs only the pages that are written, so it can be
/// far larger than the machine. Failures throw ToolError.
class Mapping {
 public:
  explicit Mapping(uint64_t size);
  /// A private view of a file.
  static Mapping of_file(const std::string& path);

  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

/// Sets part of a Mapping to one value. A large fill costs only the pages that are later written.
void fill_lazily(std::span<std::byte> bytes, std::byte value);

/// Faults in, with one system call, part of a Mapping that is about to be written.
void prefault(std::span<std::byte> bytes);

}  // namespace pa
