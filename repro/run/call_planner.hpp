// Finds the kernel of each of a case's calls, and plans the call for it. The record always names
// the kernel at hand, so that it says which one refused the case.
#pragma once

#include "repro/case/record.hpp"
#include "repro/family/resolver.hpp"
#include "repro/run/prepared_call.hpp"

namespace pa {

/// Keeps references to all that it is given.
class CallPlanner {
 public:
  CallPlanner(const Case& c, Source& source, Resolver& resolver, Record& record, bool was_fitted)
      : case_(c), source_(source), resolver_(resolver), record_(record), was_fitted_(was_fitted) {}

  /// Comes first. The first kernel resolves the case, and a later one only has to take that
  /// problem.
  Problem resolve_case();
  /// The calls come in order. Nothing for a shape that `--mix` drew and its kernel does not take,
  /// which the record counts. Throws Unsupported for any other call that no kernel takes.
  std::optional<PlannedCall> plan(const Problem& problem, int64_t number);

  /// Null until one is found.
  const Kernel* kernel() const { return kernel_; }

 private:
  void take_kernel(CallRange calls);
  void remark_on_kernel();
  PlannedCall plan_for_kernel(const Problem& problem, int64_t number);
  void leave_out(int64_t number, const Unsupported& refusal);

  const Case& case_;
  Source& source_;
  Resolver& resolver_;
  Record& record_;
  bool was_fitted_;

  std::vector<CallRange> groups_;
  size_t group_ = 0;
  const KernelFile* file_ = nullptr;
  const Kernel* kernel_ = nullptr;
  PlannedCall last_;  ///< Its plan serves the next call too, if that has `last_batch_`.
  Batch last_batch_;
};

}  // namespace pa
