// The commits that brought a fault and that fixed it.
#pragma once

#include <optional>
#include <string>

#include "sweep/run/scheduler.hpp"

namespace pa::sweep {

struct Commit {
  std::string id;
  std::string summary;  ///< The date and the subject.
};

/// What one search of the history came to.
struct CommitFinding {
  std::optional<Commit> commit;
  std::string text;  ///< The same, or why there is none, in a sentence.
};

struct FaultCommits {
  CommitFinding brought;
  CommitFinding fixed;
};

/// Searches before the case's revision, and from there to HEAD. Nothing for a binary that is in no
/// git repository.
std::optional<FaultCommits> find_commits(Scheduler& scheduler, const Result& smallest,
                                         int64_t trials);

}  // namespace pa::sweep
