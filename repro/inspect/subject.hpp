// The binaries that `--inspect` and `--draft` look at. Nothing here needs a device.
#pragma once

#include "repro/case/case.hpp"
#include "repro/source/kernel_file.hpp"

namespace pa {

/// The file that the case names, cut down to its `--arch` and `--symbol`. Throws as a Source does.
KernelFile file_to_inspect(Case c);

}  // namespace pa
