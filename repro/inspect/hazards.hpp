// The code in which `--inspect` and audits look for hazards.
#pragma once

#include <optional>

#include "repro/device/sim_module.hpp"
#include "repro/family/catalog.hpp"

namespace pa {

/// Those of `kernels` that `binary` has, with its functions, which any of them may call. Nothing
/// for a binary of a chip that sim does not know. Throws ToolError for a damaged one.
std::optional<SimModule> decoded_kernels(const Binary& binary, const KernelRefs& kernels);

}  // namespace pa
