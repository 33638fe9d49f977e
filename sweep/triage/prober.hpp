// Runs variations of one failing case, each at most once, and says which show the same fault.
#pragma once

#include <map>
#include <string>

#include "sweep/run/scheduler.hpp"

namespace pa::sweep {

class Prober {
 public:
  /// As Scheduler::run_all().
  using RunAll = std::function<std::vector<Result>(const std::vector<Case>&, int64_t trials)>;

  explicit Prober(RunAll run_all) : run_all_(std::move(run_all)) {}

  /// Runs `c` `trials` times. If it fails, its fault becomes the one that is looked for, and if it
  /// fails only sometimes, later cases are run often enough not to miss that.
  Result adopt(const Case& c, int64_t trials);

  const Result& run(const Case& c);
  /// Runs them side by side, so that run() has their results at hand.
  void prefetch(std::vector<Case> cases);

  /// The same verdict and kind of fault, in the same tensor where both name one.
  bool is_same_fault(const Result& result) const;
  /// True when `c` is a valid case that shows the same fault in the same binary, and with
  /// the same cause if one was found.
  bool still_fails(const Case& c);

  int64_t trials_each() const { return trials_each_; }
  int64_t processes() const { return processes_; }

 private:
  RunAll run_all_;
  Record fault_;
  std::map<std::string, Result> by_command_;
  int64_t trials_each_ = 1;
  int64_t processes_ = 0;
};

}  // namespace pa::sweep
