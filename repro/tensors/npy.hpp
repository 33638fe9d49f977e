// NumPy's .npy files. NumPy has no bf16 or fp8, so those are stored as their bits, in uint16 and
// uint8.
#pragma once

#include <string>

#include "repro/tensors/tensor.hpp"
#include "support/bytes.hpp"

namespace pa {

/// A view of a file's bytes.
struct NpyArray {
  char kind;  ///< NumPy's letter: f, i, u, b, or V for raw bytes.
  int64_t element_bytes;
  Dims shape;
  ByteView data;
};

/// Throws UsageError on damage, and on Fortran order or big-endian data.
NpyArray parse_npy(ByteView file);

/// Writes the tensor densely. Zeros become holes, so a huge pool takes little of the disk.
void write_npy(const std::string& path, const Tensor& tensor);

std::string shape_text(const Dims& shape);

}  // namespace pa
