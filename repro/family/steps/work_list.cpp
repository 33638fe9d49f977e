#include "repro/family/steps/work_list.hpp"

#include "repro/family/steps/partials.hpp"
#include "repro/family/steps/steps.hpp"

namespace pa {
namespace {

TensorSpecs specs_of(const WorkList& list, const Problem& problem) {
  return {
      {"work_indptr", dense(Element::int32, {std::ssize(list.starts)})},
      {"work_info", dense(Element::int32, {std::ssize(list.items), std::ssize(WorkList::Item())})},
      {"split_out", dense(Element::fp32, {list.split_rows, list.split_heads, problem.v_size()})},
      {"split_log_sum", dense(Element::fp32, {list.split_rows, list.split_heads, 1})}};
}

void add_work_list(Call& call, const WorkList& list) {
  add_step_tensors(call, specs_of(list, call.problem));
  std::vector<int64_t> members;
  for (const WorkList::Item& item : list.items)
    members.insert(members.end(), item.begin(), item.end());
  set_indices(call.tensors.at("work_info"), members);
  set_indices(call.tensors.at("work_indptr"), list.starts);
}

/// An output in the order of rows that the kernel has.
const Tensor& kernel_output(const Call& call, const char* folded, const char* plain) {
  return call.tensors.at(call.tensors.contains(folded) ? folded : plain);
}

void merge_work_items(const Call& call, const StepSettings& /*settings*/) {
  const Tensor& info = call.tensors.at("work_info");
  std::map<std::pair<int32_t, int32_t>, std::vector<WorkItem>> pieces;  // By first token and heads.
  for (const WorkItem& item :
       std::span(reinterpret_cast<const WorkItem*>(info.at(0)), info.shape[0])) {
    if (item.split_row >= 0 && item.first_token < item.end_token)
      pieces[{item.first_token, item.heads}].push_back(item);
  }
  const Partials partials(call);
  const Tensor& output = kernel_output(call, "folded_out", "O");
  const Tensor* log_sums =
      call.problem.lse ? &kernel_output(call, "folded_log_sum_exp", "log_sum_exp") : nullptr;
  const int64_t heads = call.tensors.at("split_out").shape[1];
  for (const auto& [key, items] : pieces) {
    const WorkItem& first = items.front();
    const int64_t end_head = first.heads == 0 ? heads : first.heads >> 16;
    for (int64_t token = 0; token < first.end_token - first.first_token; ++token) {
      for (int64_t head = first.heads & 0xffff; head < end_head; ++head) {
        std::vector<int64_t> rows;
        for (const WorkItem& item : items) rows.push_back((item.split_row + token) * heads + head);
        const int64_t row = (first.first_token + token) * heads + head;
        partials.merge_values(rows, output, row);
        if (log_sums != nullptr) partials.merge_log_sums(rows, *log_sums, row);
      }
    }
  }
}

}  // namespace

HostStep work_list_step(std::string name, std::vector<HostStep::Setting> settings,
                        WorkListPlanner planner) {
  settings.insert(settings.begin(), {"workgroups", 1, 1 << 20});
  return {.name = std::move(name),
          .settings = std::move(settings),
          .makes = {"work_indptr", "work_info", "split_out", "split_log_sum"},
          .specs =
              [planner](const Problem& problem, const Batch& batch, const StepSettings& values) {
                return specs_of(planner(problem, batch, values), problem);
              },
          .before_launches =
              [planner](Call& call, const StepSettings& values) {
                add_work_list(call, planner(call.problem, call.batch(), values));
              }};
}

HostStep work_list_merge_step() {
  return {.name = "aiter-merge",
          .needs = {"work_info", "split_out", "split_log_sum"},
          .after_launches = merge_work_items};
}

}  // namespace pa
