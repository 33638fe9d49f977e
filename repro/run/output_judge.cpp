#include "repro/run/output_judge.hpp"

#include "repro/attention/tensor_table.hpp"
#include "repro/check/scan.hpp"

namespace pa {

void OutputJudge::remember(const PreparedCall& prepared) {
  if (!prepared.call.problem.same_inputs || !first_outputs_.empty()) return;
  for (const std::string& name : outputs_of(prepared.call.problem)) {
    const auto bytes = prepared.call.tensors.at(name).buffer->bytes();
    first_outputs_[name].assign(bytes.begin(), bytes.end());
  }
}

OutputVerdict OutputJudge::judge(const PreparedCall& prepared, CheckLevel level,
                                 int threads) const {
  const Problem& problem = prepared.call.problem;
  if (problem.same_inputs && prepared.number > problem.first_call) {
    for (const auto& [name, first] : first_outputs_) {
      if (auto failure = compare_bits(prepared.call, name, first)) return {std::move(failure)};
    }
    return {};
  }
  if (level == CheckLevel::off) return {};
  const Judgement judgement = judge_output(prepared.call, level, threads);
  return {judgement.failure, judgement};
}

}  // namespace pa
