// The names that a description's expressions can use. docs/descriptions.md lists them.
#pragma once

#include "repro/attention/call.hpp"
#include "repro/device/device.hpp"
#include "repro/family/kernel.hpp"

namespace pa {

/// The scope refers to all three arguments, and sees tensors that are added to the call later.
Scope scope_of(const Call& call, const Kernel& kernel, const DeviceInfo& device);

}  // namespace pa
