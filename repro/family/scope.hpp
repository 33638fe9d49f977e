// The names that a description's expressions can use. docs/descriptions.md lists them.
#pragma once

#include "repro/device/chip.hpp"
#include "repro/family/kernel.hpp"
#include "repro/tensors/tensor.hpp"

namespace pa {

/// For a call with this batch. The scope keeps references to `problem`, `tensors` and `kernel`, and
/// sees tensors that are added later.
Scope scope_of(const Problem& problem, const Batch& batch, const TensorSpecs& tensors,
               const Kernel& kernel, const Chip& chip);

}  // namespace pa
