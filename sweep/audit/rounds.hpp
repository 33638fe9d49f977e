// Runs the cases of several investigations side by side.
//
// The investigation of a binary is written as plain steps, each of which waits for some cases. To
// keep every core busy, several investigations are under way at once, as coroutines: each
// goes on until it wants cases, all of those run together, and so on in rounds.
//
// An investigation does nothing but ask for cases. So a resumed one simply starts again, and gets
// the stored records for as long as there are some.
#pragma once

#include <list>
#include <unordered_map>

#include "support/coroutine.hpp"
#include "sweep/audit/investigation.hpp"
#include "sweep/run/positive_controls.hpp"

namespace pa::sweep::audit {

class Rounds {
 public:
  /// `stored` has the records in `folder` that need not run again.
  Rounds(Folder& folder, const std::unordered_map<CellId, Outcome>& stored,
         const LaunchOptions& launch, Resources resources, bool with_positive_controls);

  /// Calls `investigation` for each number below `count`. Throws Interrupted.
  void run(size_t count, const std::function<void(size_t, const Services&)>& investigation,
           const std::function<void()>& on_progress);
  const std::vector<std::string>& losses() const { return scheduler_.losses(); }

 private:
  using Records = std::unordered_map<CellId, Record>;

  struct Wanted {
    Case c;
    CellId id;
    Record* record;
  };

  Services services_for(Coroutine& self, Records& records);
  std::vector<const Record*> await(const std::vector<Case>& cases, Coroutine& self,
                                   Records& records);
  Record find_device(const Case& source, const std::string& arch);
  void run_wanted(const std::function<void()>& on_progress);

  Folder& folder_;
  const std::unordered_map<CellId, Outcome>& stored_;
  RecordTexts texts_;
  std::unique_ptr<Launcher> launcher_;
  size_t most_under_way_;
  Scheduler scheduler_;
  std::optional<PositiveControls> controls_;
  std::map<std::string, Record> devices_;  ///< By chip.
  std::vector<Wanted> wanted_;
};

}  // namespace pa::sweep::audit
