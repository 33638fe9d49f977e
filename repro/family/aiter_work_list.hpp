// The host's part of AITER's persistent kernels, as pa_persistent_fwd runs them.
#pragma once

#include "repro/family/host_step.hpp"

namespace pa {

/// Cuts each sequence into up to `--kv-splits` runs of whole pages, and deals them out evenly.
HostStep aiter_work_list_step();

/// Combines the pieces of each split sequence into its rows of the output.
HostStep aiter_merge_step();

}  // namespace pa
