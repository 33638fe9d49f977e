// The lists from which AITER's persistent kernels take their work.
#pragma once

#include <array>

#include "repro/family/host_step.hpp"

namespace pa {

/// Some query tokens of one sequence, against one piece of its KV. Kernels read it as it is.
struct WorkItem {
  int32_t sequence;
  int32_t split_row;  ///< Its first in split_out, which has one for each query token. -1 for none.
  int32_t first_token;
  int32_t end_token;
  int32_t first_page;  ///< In kv_indices.
  int32_t end_page;
  int32_t tokens_after;  ///< The sequence's KV tokens beyond the piece.
  int32_t heads;         ///< The first, and in the upper 16 bits the end. 0 for all.
};

struct WorkList {
  /// WorkItem's members, which are worked out in 64 bits.
  using Item = std::array<int64_t, sizeof(WorkItem) / sizeof(int32_t)>;

  std::vector<Item> items;
  std::vector<int64_t> starts{0};  ///< Each workgroup's first item, and then the end.
  int64_t split_rows = 0;
  int64_t split_heads = 0;  ///< In a row of split_out.

  void end_workgroup() { starts.push_back(std::ssize(items)); }
};

constexpr int64_t head_range(int64_t first, int64_t end) { return end << 16 | first; }

using WorkListPlanner = WorkList (*)(const Problem&, const Batch&, const StepSettings&);

/// The step that gives a call the list of `planner`, and room for the pieces' outputs.
HostStep work_list_step(std::string name, std::vector<HostStep::Setting> settings,
                        WorkListPlanner planner);

}  // namespace pa
