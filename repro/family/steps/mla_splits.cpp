// Without a work list, split s of a sequence takes its tiles s, s + splits and so on, and one that
// gets no tile writes nothing. The host does not know the kernel's tile: it merges as many splits
// as the sequence has runs of `merge-tokens`, or fewer if the kernel says so in `valid_splits`.
#include <algorithm>

#include "repro/family/steps/partials.hpp"
#include "repro/family/steps/steps.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

TensorSpecs split_specs(const Problem& problem, const Batch& batch, const StepSettings& settings) {
  const int64_t tokens = query_tokens_in(batch);
  const int64_t splits = settings.at("splits");
  TensorSpecs specs{{"split_indptr", dense(Element::int32, {std::ssize(batch) + 1})},
                    {"valid_splits", dense(Element::int32, {std::ssize(batch)})},
                    {"split_log_sum", dense(Element::fp32, {tokens, splits, problem.num_q_heads})}};
  if (settings.at("merges") != 0) {
    specs.emplace("split_out",
                  dense(Element::fp32, {tokens, splits, problem.num_q_heads, problem.v_size()}));
  }
  return specs;
}

void add_splits(Call& call, const StepSettings& settings) {
  add_step_tensors(call, split_specs(call.problem, call.batch(), settings));
  const int64_t splits = settings.at("splits");
  std::vector<int64_t> starts;
  for (int64_t i = 0; i <= std::ssize(call.sequences); ++i) starts.push_back(i * splits);
  set_indices(call.tensors.at("split_indptr"), starts);
  const Tensor& valid = call.tensors.at("valid_splits");
  valid.buffer->role = Buffer::Role::output;
  set_indices(valid, std::vector(call.sequences.size(), splits));
}

void merge_splits(const Call& call, const StepSettings& settings) {
  if (settings.at("merges") == 0) return;
  const Partials partials(call);
  const int64_t heads = call.problem.num_q_heads;
  const int64_t splits = settings.at("splits");
  const auto* valid = reinterpret_cast<const int32_t*>(call.tensors.at("valid_splits").at(0));
  for (const Sequence& sequence : call.sequences) {
    const int64_t runs = ceil_div(sequence.ctx, settings.at("merge-tokens"));
    std::vector<int64_t> rows(std::clamp<int64_t>(*valid++, 0, std::min(splits, runs)));
    for (int64_t row = sequence.first_token * heads;
         row < (sequence.first_token + sequence.qlen) * heads; ++row) {
      for (int64_t split = 0; split < std::ssize(rows); ++split)
        rows[split] = (row / heads * splits + split) * heads + row % heads;
      partials.merge_values(rows, call.tensors.at("O"), row);
      if (call.problem.lse) partials.merge_log_sums(rows, call.tensors.at("log_sum_exp"), row);
    }
  }
}

}  // namespace

HostStep mla_splits_step() {
  return {.name = "aiter-mla-splits",
          .settings = {{"splits", 1, 1024}, {"merge-tokens", 1, 1 << 20}, {"merges", 0, 1}},
          .makes = {"split_indptr", "valid_splits", "split_out", "split_log_sum"},
          .fills = {"O", "log_sum_exp"},
          .specs = split_specs,
          .before_launches = add_splits,
          .after_launches = merge_splits};
}

}  // namespace pa
