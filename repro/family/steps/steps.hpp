// The host's part of AITER's kernels. docs/descriptions.md gives each step's settings and tensors.
#pragma once

#include "repro/family/host_step.hpp"

namespace pa {

/// For persistent paged attention: cuts each sequence into up to `--kv-splits` runs of whole pages,
/// and deals them out evenly.
HostStep paged_work_list_step();
/// For persistent MLA decode: fills each workgroup's allowance in turn, as AITER's planner does.
HostStep mla_work_list_step();
/// For persistent prefill: deals out tiles of queries against runs of keys.
HostStep prefill_work_list_step();
/// Combines the pieces of each split item of a work list into its rows of the outputs.
HostStep work_list_merge_step();

/// For a kernel that takes a sequence's heads as several sequences: reorders Q, and the outputs
/// back.
HostStep head_folding_step();

/// For MLA decode that is not persistent: makes room for the splits, and merges them.
HostStep mla_splits_step();

}  // namespace pa
