// Holds a sweep's outcomes against what its matrix expects.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "sweep/store/sweep.hpp"

namespace pa::sweep {

enum class Standing {
  failed_control,
  unexpected,  ///< A finding that no [[expect]] covers.
  error,
  missing,
  stopped_failing,  ///< OK, although an [[expect]] covers it.
  known,
  skipped,
  passed,
};

constexpr std::array all_standings{
    Standing::failed_control,  Standing::unexpected, Standing::error,   Standing::missing,
    Standing::stopped_failing, Standing::known,      Standing::skipped, Standing::passed};

/// As in CSV and JSON: "failed-control", "unexpected", ...
std::string_view standing_name(Standing standing);

class Assessment {
 public:
  explicit Assessment(const Sweep& stored);

  const Sweep& sweep;

  Standing standing(size_t cell) const { return standings_[cell]; }
  /// For a cell that is known or has stopped failing; otherwise null.
  const Expectation* expectation(size_t cell) const { return expectations_[cell]; }
  const std::vector<size_t>& cells_that_are(Standing standing) const;
  /// The outcome's label, or "MISSING".
  const std::string& label(size_t cell) const;

  /// Positions in the matrix of the [[expect]] entries that fit no cell.
  std::vector<size_t> unmatched_expectations() const;
  /// Why the sweep as a whole proves nothing, whatever its cells say: a phrase for each reason.
  const std::vector<std::string>& doubts() const { return doubts_; }
  int exit_code() const;

 private:
  Standing assess(size_t cell);
  bool selects(size_t expectation, size_t cell) const;
  bool covers(size_t expectation, size_t cell) const;
  void find_doubts();

  /// For each expectation and each of its axes, the values in order, for a binary search.
  std::vector<Axes> sorted_where_;
  std::vector<Standing> standings_;
  std::vector<const Expectation*> expectations_;
  std::array<std::vector<size_t>, all_standings.size()> by_standing_;
  std::vector<std::string> doubts_;
  bool anything_ran_ = false;  ///< Some cell or control got as far as a verdict on the kernel.
};

/// True when a positive control ran and its planted fault was not reported.
bool missed_its_fault(const Outcome& control);

}  // namespace pa::sweep
