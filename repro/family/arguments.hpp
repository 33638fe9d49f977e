// Lays a description's arguments out as a kernel takes them, checked against the binary's metadata.
#pragma once

#include <vector>

#include "repro/family/description.hpp"
#include "support/bytes.hpp"

namespace pa {

/// One pointer or scalar at its place among the arguments.
struct Slot {
  uint32_t offset = 0;
  std::string label;   ///< The metadata's name, or the position.
  std::string tensor;  ///< For a pointer, whose bytes are not known until it is placed.
  Bytes bytes;
  std::string text;  ///< Such as "i32 128 (bs)".
};

struct ArgumentLayout {
  std::vector<Slot> slots;
  uint32_t size = 0;
};

/// Throws UsageError, with the description's line, on a wrong count, width or kind, and on a value
/// that does not fit its type.
ArgumentLayout lay_out_arguments(const LaunchDescription& launch, const KernelInfo& kernel,
                                 const Scope& scope);

}  // namespace pa
