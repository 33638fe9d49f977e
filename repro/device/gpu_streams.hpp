#pragma once

#include "repro/device/gpu_launch.hpp"

namespace pa::gpu {

/// Keeps references to the driver and the modules.
std::unique_ptr<Streams> make_streams(const Driver& driver, Modules& modules, int count,
                                      bool uses_graphs);

}  // namespace pa::gpu
