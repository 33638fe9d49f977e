// What changed between two sweeps.
#pragma once

#include <array>
#include <set>

#include "sweep/report/document.hpp"
#include "sweep/store/sweep.hpp"

namespace pa::sweep {

/// Cells are paired by their fields, apart from those that name a night's build and machine, such
/// as the revision, the binary's folder, the device and the seed.
class Diff {
 public:
  Diff(const Sweep& before, const Sweep& after);

  Document document() const;
  Json json() const;
  int exit_code() const;

 private:
  enum class Change {
    added,     ///< A fault that the cell did not have.
    changed,   ///< The same fault, at another call or in other words.
    fixed,     ///< OK where there was a finding.
    unjudged,  ///< No verdict on the kernel where there was one. That is never a fix.
    removed,   ///< A cell that only the old matrix has.
  };

  struct Pair {
    std::optional<size_t> before;
    std::optional<size_t> after;
  };

  void compare(Pair pair);
  void list_changed_files();
  const std::vector<Pair>& pairs(Change change) const;
  std::string command_of(Pair pair) const;
  std::string conclusion() const;

  const Sweep& before_;
  const Sweep& after_;
  std::array<std::vector<Pair>, 5> by_change_;
  std::set<std::pair<const Setting*, const Setting*>> settings_;
  std::vector<std::string> binaries_;
  std::vector<std::string> circumstances_;
  int64_t shared_cells_ = 0;
  int64_t same_findings_ = 0;
  bool lost_verdicts_ = false;
  bool tested_shared_cell_ = false;
  std::set<std::string> replaced_;  ///< Files that changed during the new sweep.
};

}  // namespace pa::sweep
