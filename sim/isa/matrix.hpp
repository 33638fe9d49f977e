// D = A x B + C on the matrix cores, in the register layouts of the manual's chapter 7.
#pragma once

#include "sim/core/wave.hpp"
#include "sim/isa/types.hpp"

namespace pa::sim {

/// `blocks` independent products of a `size` x `depth` matrix and a `depth` x `size` one.
struct Shape {
  int size;
  int depth;
  int blocks = 1;

  /// How many elements of A, and of B, each lane holds. They are neighbours along the depth.
  constexpr int elements() const { return size * depth * blocks / wave_size; }
  /// How many elements of C, and of D.
  constexpr int results() const { return size * size * blocks / wave_size; }
  /// The lanes that hold row 0 of A, or column 0 of B, are this far apart.
  constexpr int lane_stride() const { return size * blocks; }
};

/// A or B as floats: one array of lanes for each element that a lane holds. The products of every
/// input format narrower than f32 are exact in f32, and so are the sums of int8 products.
using Widened = std::array<Lanes<f32>, 32>;

/// Fills the first `elements` of `out` from the registers that start at `regs`.
using Widen = void (*)(const Reg* regs, int elements, Widened& out);

/// The element formats of A and B. Which 8-bit floats `fp8` and `bf8` are depends on the chip.
enum class Element : u8 { single, xf32, half, brain, int8, fp8, bf8 };

/// An MFMA whose C and D are f32, or i32 for int8. BLGP and CBSZ move lanes if `broadcasts`.
void multiply_accumulate(Wave& wave, const Instruction& in, Shape shape, Element a, Element b,
                         bool broadcasts = true);

/// An MFMA in f64, which has layouts and modifiers of its own.
void multiply_accumulate_f64(Wave& wave, const Instruction& in, Shape shape);

}  // namespace pa::sim
