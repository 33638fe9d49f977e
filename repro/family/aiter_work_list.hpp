// The host's part of AITER's persistent kernels, as pa_persistent_fwd runs them: a list of work for
// each workgroup before the launch, and the merge of split sequences after it.
#pragma once

#include <vector>

#include "repro/attention/call.hpp"

namespace pa {

class WorkList {
 public:
  /// Cuts each sequence into up to `--kv-splits` runs of whole pages, and deals them out evenly.
  /// Adds work_indptr, work_info, split_out and split_log_sum to the call's tensors.
  WorkList(Call& call, int64_t workgroups);

  /// Combines the pieces of each split sequence into its rows of the output.
  void merge(const Call& call) const;

 private:
  struct Split {
    int64_t sequence;
    int64_t first_row;  ///< In split_out. Each piece has one row for each query token.
    int64_t pieces;
  };

  std::vector<Split> splits_;
};

}  // namespace pa
