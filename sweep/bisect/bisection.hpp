// One whole bisection: from a repository or a list of files to the changes of verdict in it.
#pragma once

#include "sweep/bisect/search.hpp"

namespace pa::sweep {

struct BisectRequest {
  Case c;
  std::vector<std::string> binaries;  ///< When it is empty, the case's repository is searched.
  std::string old_rev;
  std::string new_rev;
  bool all = false;  ///< Test every distinct binary.
  int64_t trials = 1;
};

struct Bisection {
  Search search;
  bool tested_all = false;
  std::optional<GitHistory> git;
  std::vector<Stretch> stretches;
  std::vector<Change> changes;
  std::vector<std::string> merges;  ///< Those that brought in a change made on their branch.

  /// True when a change was found, and no SKIP or ERROR hides where.
  bool is_settled() const { return !changes.empty() && changes[0].hidden.empty(); }
};

/// Throws UsageError when there is nothing to search.
Bisection bisect(const BisectRequest& request, Scheduler& scheduler);

}  // namespace pa::sweep
