#include <algorithm>

#include "repro/family/steps/steps.hpp"
#include "repro/family/steps/work_list.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

/// Every KV head is cut alike, and writes its own heads of the same rows.
void add_paged_items(WorkList& list, const Problem& problem, const Batch& batch, int64_t kv_head) {
  const int64_t heads = head_range(kv_head * problem.gqa(), (kv_head + 1) * problem.gqa());
  int64_t first_token = 0;
  int64_t first_page = 0;
  list.split_rows = 0;
  for (int64_t i = 0; i < std::ssize(batch); ++i) {
    const int64_t pages = ceil_div(batch[i].kv, problem.block_size);
    const int64_t pieces = std::clamp<int64_t>(pages, 1, problem.kv_splits);
    for (int64_t piece = 0; piece < pieces; ++piece) {
      list.items.push_back({i, pieces > 1 ? list.split_rows : -1, first_token,
                            first_token + batch[i].q, first_page + pages * piece / pieces,
                            first_page + pages * (piece + 1) / pieces, 0, heads});
      if (pieces > 1) list.split_rows += batch[i].q;
    }
    first_token += batch[i].q;
    first_page += pages;
  }
}

WorkList plan_paged_work(const Problem& problem, const Batch& batch, const StepSettings& settings) {
  WorkList list{.split_heads = problem.num_q_heads};
  for (int64_t kv_head = 0; kv_head < problem.num_kv_heads; ++kv_head)
    add_paged_items(list, problem, batch, kv_head);
  const int64_t workgroups = settings.at("workgroups");
  for (int64_t i = 1; i <= workgroups; ++i)
    list.starts.push_back(ceil_div(std::ssize(list.items) * i, workgroups));
  return list;
}

}  // namespace

HostStep paged_work_list_step() { return work_list_step("aiter-work-list", {}, plan_paged_work); }

}  // namespace pa
