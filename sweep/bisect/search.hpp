// Finds where along a history the verdict changes, running each distinct binary at most once.
#pragma once

#include <map>

#include "sweep/bisect/history.hpp"
#include "sweep/run/scheduler.hpp"

namespace pa::sweep {

/// Neighbouring versions with one binary.
struct Stretch {
  Version first;
  Version last;
  int64_t versions = 1;
};

std::vector<Stretch> stretches_of(const History& history);

struct Change {
  Version before;  ///< The last with the old verdict.
  Version after;   ///< The first that is known to have another.
  /// Where a binary that gave SKIP or ERROR came in between them. Any of these may be the cause.
  std::vector<Version> hidden;
};

class Search {
 public:
  Search(Scheduler& scheduler, int64_t trials) : scheduler_(scheduler), trials_(trials) {}

  /// Runs the version, unless its binary has run.
  const Result& test(const Version& version);
  /// Null when its binary has not run.
  const Result* result_of(const Version& version) const;

  /// A place where the verdict of the old end gives way to another. An end that gives SKIP or
  /// ERROR is moved inwards. Nothing when the ends agree.
  std::optional<Change> bisect(const std::vector<Stretch>& stretches);
  /// Runs every binary.
  std::vector<Change> every_change(const std::vector<Stretch>& stretches);

  int64_t runs() const { return runs_; }
  size_t binaries_tested() const { return by_binary_.size(); }

 private:
  void test_all(const std::vector<Version>& versions);

  Scheduler& scheduler_;
  int64_t trials_;
  int64_t runs_ = 0;
  std::map<std::string, Result> by_binary_;
};

/// For results of one case: the same verdict and, for a finding, the same fault and cause.
bool are_alike(const Result& a, const Result& b);

}  // namespace pa::sweep
