// The three helpers around the Newton-Raphson steps that compilers emit for a correctly rounded
// division. v_div_scale moves extreme operands into a safe range, v_div_fmas moves the quotient
// back, and v_div_fixup handles zeros, infinities and NaNs.
#pragma once

#include <cmath>
#include <limits>

#include "sim/isa/floating.hpp"

namespace pa::sim {

template <class T>
struct DivisionRange {
  static constexpr int step = sizeof(T) == 4 ? 64 : 128;
  static constexpr int huge_quotient = sizeof(T) == 4 ? 96 : 768;
  static constexpr int tiny_numerator = sizeof(T) == 4 ? 23 : 53;
  using Wide = std::conditional_t<sizeof(T) == 4, f64, long double>;

  static int biased_exponent(T x) {
    return static_cast<int>(field(bits_of(x), bits_in<T> - 2, std::numeric_limits<T>::digits - 1));
  }
  static bool is_tiny(Wide x) { return std::abs(x) < std::numeric_limits<T>::min(); }
};

/// `x` is one of the other two. The flag says that only one of them was scaled.
template <class T>
Carrying<T> div_scale(T x, T denominator, T numerator) {
  using Range = DivisionRange<T>;
  using Wide = typename Range::Wide;
  if (numerator == 0 || denominator == 0) return {std::numeric_limits<T>::quiet_NaN(), false};
  const T up = load_exponent(x, Range::step);
  const T down = load_exponent(x, -Range::step);
  const bool tiny_reciprocal = Range::is_tiny(1 / Wide{denominator});
  const bool tiny_quotient = Range::is_tiny(Wide{numerator} / denominator);

  if (Range::biased_exponent(numerator) - Range::biased_exponent(denominator) >=
      Range::huge_quotient) {
    return {x == denominator ? up : x, true};
  }
  if (Range::is_tiny(denominator)) return {up, false};
  // The manual scales up here, which would overflow a denominator this large.
  if (tiny_reciprocal && tiny_quotient) return {x == denominator ? down : x, true};
  if (tiny_reciprocal) return {down, false};
  if (tiny_quotient) return {x == numerator ? up : x, true};
  return {Range::biased_exponent(numerator) <= Range::tiny_numerator ? up : x, false};
}

/// `quotient` is the estimate so far, whose size tells which way div_scale went.
template <class T>
T div_fmas(T a, T b, T quotient, bool scaled) {
  using Range = DivisionRange<T>;
  using Wide = typename Range::Wide;
  if (!scaled) return std::fma(a, b, quotient);
  const int exponent = std::abs(quotient) >= 2 ? Range::step : -Range::step;
  return static_cast<T>(std::ldexp(Wide{a} * b + quotient, exponent));
}

template <class T>
T div_fixup(T quotient, T denominator, T numerator) {
  using Real = Arithmetic<T>;
  const Real n = numerator;
  const Real d = denominator;
  const Real exact = n / d;
  if (!std::isfinite(n) || !std::isfinite(d) || n == 0 || d == 0) return exact;
  // A quotient out of range has wrecked the steps before this one.
  if (exact == 0 || !std::isfinite(+quotient)) return exact;
  return std::copysign(Real{quotient}, exact);
}

}  // namespace pa::sim
