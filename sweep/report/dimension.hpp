// The fields in which a set of cells differ.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sweep/matrix/plan.hpp"

namespace pa::sweep {

struct Dimension {
  const Field* field = nullptr;
  std::vector<std::string> values;  ///< Numbers rise; words keep the matrix's order.
  std::vector<uint32_t> index_of;   ///< For each of the cells, which of the values it has.

  /// One value, short enough for a table: a path loses the folders that all share.
  std::string text(uint32_t index) const;
  /// Several values, given by rising index, with runs of numbers folded: {"1", "241..255"}.
  std::vector<std::string> fold(std::span<const uint32_t> indices) const;
};

/// In the order of the field table.
std::vector<Dimension> dimensions_of(const Plan& plan, std::span<const size_t> cells);

/// "bs=128 ctx=64 qlen=3": the shape, and the other values that set the cell apart from the rest of
/// the matrix.
std::string cell_name(const Plan& plan, size_t cell);

}  // namespace pa::sweep
