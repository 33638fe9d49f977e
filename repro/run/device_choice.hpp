// Finds a device that can run what a source has.
#pragma once

#include <memory>

#include "repro/device/device.hpp"
#include "repro/source/source.hpp"

namespace pa {

/// By the case's `--device` and `--arch`. Throws ToolError when there is none, and Unsupported for
/// a kernel that must not reach the one that was asked for.
std::unique_ptr<Device> open_device(const Case& c, Source& source);

}  // namespace pa
