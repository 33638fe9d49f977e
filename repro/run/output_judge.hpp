// Judges a call's outputs as the case asks: against the reference, or against the first call's.
#pragma once

#include "repro/check/compare.hpp"
#include "repro/run/prepared_call.hpp"

namespace pa {

struct OutputVerdict {
  std::optional<Failure> failure;
  std::optional<Judgement> against_reference;
};

class OutputJudge {
 public:
  /// Each call comes here in order, once its outputs are on the host.
  void remember(const PreparedCall& prepared);
  /// Then any thread may run this.
  OutputVerdict judge(const PreparedCall& prepared, CheckLevel level, int threads) const;

 private:
  std::map<std::string, Bytes> first_outputs_;  ///< For `--same-inputs`.
};

}  // namespace pa
