// The built-in descriptions, and which of them a kernel belongs to.
#pragma once

#include "repro/family/description.hpp"

namespace pa {

struct Recognition {
  const Description* family = nullptr;  ///< Null when the kernel is of no known family.
  std::string doubt;                    ///< Why a `[match]` that fits was not believed, or "".
};

/// A wrong family ends in a false verdict, so an ambiguous kernel gets none: one that two
/// descriptions match, or one that takes more arguments than its family has names for.
Recognition recognise(const KernelInfo& kernel);

}  // namespace pa
