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
    added,     ///< A finding where there was none.
    changed,   ///< Another finding than before.
    fixed,     ///< OK where there was a finding.
    unjudged,  ///< No verdict on the kernel where there was one. That is never a fix.
  };

  struct Pair {
    std::optional<size_t> before;
    std::optional<size_t> after;
  };

  void compare(Pair pair);
  const std::vector<Pair>& pairs(Change change) const;
  std::string command_of(Pair pair) const;
  std::string conclusion() const;

  const Sweep& before_;
  const Sweep& after_;
  std::array<std::vector<Pair>, 4> by_change_;
  std::set<std::pair<const Setting*, const Setting*>> settings_;
  std::vector<std::string> binaries_;
  std::vector<std::string> circumstances_;
  int64_t shared_cells_ = 0;
  int64_t same_findings_ = 0;
  bool lost_verdicts_ = false;
};

}  // namespace pa::sweep
