// Whether a kernel supports a case, and what the case's `auto` fields stand for on it.
#pragma once

#include <string>
#include <vector>

#include "repro/case/spelling.hpp"
#include "repro/family/description.hpp"

namespace pa {

template <>
std::span<const Spelling> spellings<Feature>();

/// What one kernel supports: its family's limits, narrowed by each variant that its symbol matches.
struct Limits {
  Supports supports;
  bool symbol_tells = true;  ///< False when variants have requirements, and none of those matched.
};

Limits limits_of(const Description& description, const std::string& symbol);

/// `c` with no `auto` and no plain `fp8` left, but for the scale of a type that has none. Throws
/// Unsupported when a type, a layout or a feature is not listed.
Case resolve(const Case& c, const Supports& supports, const std::string& arch);

/// Throws Unsupported for the first requirement that does not hold.
void check_requirements(const Supports& supports, const Scope& scope);

}  // namespace pa
