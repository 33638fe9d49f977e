// A kernel for few heads takes a sequence of many as several sequences over the same pages. Rows go
// from [sequence, token, fold, head] to [sequence, fold, token, head], which differ only when a
// sequence has several query tokens. Every sequence must have as many.
#include <algorithm>
#include <array>

#include "repro/attention/tensor_table.hpp"
#include "repro/family/steps/steps.hpp"
#include "support/errors.hpp"

namespace pa {
namespace {

struct FoldedTensor {
  const char* name;
  const char* plain;
};

constexpr auto folded_tensors = std::to_array<FoldedTensor>(
    {{"folded_q", "Q"}, {"folded_out", "O"}, {"folded_log_sum_exp", "log_sum_exp"}});

TensorSpecs folded_specs(const Problem& problem, const Batch& batch, const StepSettings& settings) {
  const int64_t heads = settings.at("heads");
  if (heads == problem.num_q_heads || batch.front().q <= 1) return {};
  if (problem.num_q_heads % heads != 0 ||
      std::ranges::count(batch, batch.front().q, &SeqLen::q) != std::ssize(batch)) {
    throw Unsupported("folding needs a multiple of {} heads, and equal query lengths", heads);
  }
  const TensorSpecs plain = tensor_specs(problem, batch);
  TensorSpecs specs;
  for (const FoldedTensor& tensor : folded_tensors) {
    if (!plain.contains(tensor.plain)) continue;
    Dims shape = plain.at(tensor.plain).shape;
    shape[0] *= problem.num_q_heads / heads;
    shape[1] = heads;
    specs.emplace(tensor.name, dense(plain.at(tensor.plain).type, shape));
  }
  return specs;
}

/// Copies from the plain tensor for an input, and to it for an output.
void copy_folds(const Call& call, const FoldedTensor& tensor) {
  const Tensor& plain = call.tensors.at(tensor.plain);
  const Tensor& folded = call.tensors.at(tensor.name);
  const int64_t bytes = folded.strides[0] * size_of(folded.type());
  int64_t folded_token = 0;
  for (const Sequence& sequence : call.sequences) {
    for (int64_t head = 0; head < plain.shape[1]; head += folded.shape[1]) {
      for (int64_t token = 0; token < sequence.qlen; ++token) {
        std::byte* in_plain = row_of(plain, sequence, token, head);
        std::byte* in_folded = folded.at(folded_token++ * folded.strides[0]);
        if (is_output(tensor.plain)) {
          std::copy_n(in_folded, bytes, in_plain);
        } else {
          std::copy_n(in_plain, bytes, in_folded);
        }
      }
    }
  }
}

void fold_heads(Call& call, const StepSettings& settings) {
  const TensorSpecs specs = folded_specs(call.problem, call.batch(), settings);
  for (const auto& [name, plain] : folded_tensors) {
    if (!specs.contains(name)) continue;
    call.tensors[name] = make_tensor(name, call.tensors.at(plain).buffer->role, specs.at(name));
    if (is_output(plain)) {
      mark_unwritten(call.tensors[name]);
    } else {
      copy_folds(call, {name, plain});
    }
  }
}

void unfold_heads(const Call& call, const StepSettings& /*settings*/) {
  for (const FoldedTensor& tensor : folded_tensors) {
    if (is_output(tensor.plain) && call.tensors.contains(tensor.name)) copy_folds(call, tensor);
  }
}

}  // namespace

HostStep head_folding_step() {
  return {.name = "aiter-fold-heads",
          .settings = {{"heads", 1, 4096}},
          .makes = {"folded_q", "folded_out", "folded_log_sum_exp"},
          .fills = {"O", "log_sum_exp"},
          .specs = folded_specs,
          .before_launches = fold_heads,
          .after_launches = unfold_heads};
}

}  // namespace pa
