#include "sim/core/wave.hpp"

#include "sim/core/fault.hpp"

namespace pa::sim {

void Mode::check() const {
  if (field(bits, 3, 0) != 0) unsupported("a rounding mode other than nearest even");
  if (Denormals(field(bits, 7, 6)) != Denormals::keep)
    unsupported("flushing f16 and f64 denormals");
  if (field(bits, 20, 12) != 0) unsupported("floating-point exceptions");
  if (bit(bits, 28)) unsupported("the VSKIP mode");
}

}  // namespace pa::sim
