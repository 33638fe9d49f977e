// Lays a set of cells out as a table.
#pragma once

#include <span>

#include "sweep/report/assessment.hpp"
#include "sweep/report/document.hpp"

namespace pa::sweep {

struct Layout {
  /// The two axes that the user chose. An entry then sums up the cells behind it.
  const Field* rows = nullptr;
  const Field* columns = nullptr;
  /// For a page that scrolls: every cell gets an entry, and nothing is folded.
  bool spacious = false;

  /// Reads "ROWS,COLUMNS". Throws UsageError, also when the plan varies no such field.
  static Layout parse(std::string_view text, const Plan& plan);
};

/// One axis goes across and the others go down. Neighbours with equal verdicts on a long axis are
/// folded into intervals, and if that is still too much, the least telling axes are summed up.
Document pivot_table(const Assessment& assessment, std::span<const size_t> cells,
                     const Layout& layout);

/// A cell that has a row of its own.
struct NamedCell {
  size_t cell = 0;
  std::string name;
};

/// One row a cell, for cases and controls, which form no grid.
Document list_table(const Assessment& assessment, const std::vector<NamedCell>& cells,
                    const Layout& layout);

}  // namespace pa::sweep
