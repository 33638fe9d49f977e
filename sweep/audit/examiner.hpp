// Runs cases on one binary, and on its earlier version, and says which symptoms they show.
//
// A stray read ends a call, and so would hide whatever else is wrong with it. The case therefore
// runs again with room around that tensor, until the output can be judged.
#pragma once

#include <functional>

#include "sweep/audit/case_space.hpp"
#include "sweep/audit/inventory.hpp"
#include "sweep/audit/result.hpp"
#include "sweep/audit/symptom.hpp"

namespace pa::sweep::audit {

/// Gives the record of each case, and runs none twice. The records last for as long as it does.
using RunCases = std::function<std::vector<const Record*>(const std::vector<Case>&)>;

enum class Age { now, before };

/// `c` on another version of its binary.
Case on_version(Case c, const BinaryVersion& version);

/// `hidden` is for a case in which something else is wrong, so that it cannot tell.
enum class Answer { yes, no, hidden };

/// The records of one case: as it was asked for, then with each obstacle out of the way.
struct Observation {
  std::vector<const Record*> records;

  /// In that sequence, or with none given in any.
  Answer answer(const Symptom& symptom, std::optional<size_t> sequence) const;
  /// Null unless the answer is yes.
  const Record* record_with(const Symptom& symptom, std::optional<size_t> sequence = {}) const;
  /// True when each sequence has a verdict of its own.
  bool has_judged_output() const;
};

/// One fault's symptom, and on which versions it must show for a case to have that fault.
struct Trail {
  Symptom symptom;
  std::optional<Status> status;  ///< None without `--since`.

  Age age() const { return status == Status::fixed ? Age::before : Age::now; }
  bool is_like(const Trail& other) const {
    return status == other.status && symptom.is_like(other.symptom);
  }
};

/// Every case that is given to it must have been admitted.
class Examiner {
 public:
  /// `lone_status` is that of each fault when there is no earlier version to run.
  Examiner(const CaseSpace& space, RunCases run, std::optional<BinaryVersion> before,
           std::optional<Status> lone_status);

  const CaseSpace& space() const { return space_; }
  const RunCases& runner() const { return run_; }
  std::vector<Age> ages() const;

  /// Runs them side by side on each version, so that later questions need not wait.
  void prefetch(const std::vector<Case>& cases);
  const Observation& observe(const Case& c, Age age);

  /// The trail of a sign that `c` shows at `age`. Nothing for one of the earlier version that is
  /// not known to be gone.
  std::optional<Trail> trail_of(const Case& c, Age age, const Sign& sign);
  /// Whether `c` has the fault. One that has the symptom with another status hides it.
  Answer answer(const Trail& trail, const Case& c, std::optional<size_t> sequence = {});

 private:
  using Key = std::pair<std::string, Age>;

  std::optional<Case> without_obstacle(const Case& c, const Record& record) const;
  /// True when even a plain case stopped the earlier version, and no longer stops this one. That
  /// stop hid any others.
  bool was_always_stopped();

  const CaseSpace& space_;
  RunCases run_;
  std::optional<BinaryVersion> before_;
  std::optional<Status> lone_status_;
  std::map<Key, Observation> observations_;
};

}  // namespace pa::sweep::audit
