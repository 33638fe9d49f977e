// The values that one field takes in a sweep.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "repro/case/fields.hpp"

namespace pa::sweep {

/// The most cells in a sweep, and so the most values on an axis.
constexpr int64_t most_cells = 1'000'000;

struct Axis {
  /// Numbers that are yet to be written out, before `values[position]`.
  struct Range {
    size_t position;
    int64_t first;
    int64_t step;
    int64_t count;
  };

  const Field* field = nullptr;
  std::vector<std::string> values;  ///< As Field::get() spells them.
  std::vector<Range> ranges;        ///< None once it is in a Matrix.

  /// Adds one value in any spelling. A relative path is taken from `folder`, and a pattern such as
  /// `build/*.co` adds every file that it matches. Throws UsageError.
  void add_value(std::string_view typed, const std::string& folder);
  /// Adds `32,64,124..130`, `1..8:2` or `128..16384:x2`. To a list-valued field, all of `typed` is
  /// one value. Throws UsageError.
  void add_values(std::string_view typed, const std::string& folder);

  int64_t values_in_ranges() const;
  /// Moves those into `values`.
  void expand_ranges();
};

/// Kept in the order of the field table.
using Axes = std::vector<Axis>;

const Axis* find_axis(const Axes& axes, const Field* field);
/// The axis of `field`, which is added, with no values, when `axes` has none.
Axis& axis_for(Axes& axes, const Field* field);

/// `under`, with the axes of `over` in place of its own. Naming a kernel or a shape one way, with
/// `kernel` or `bs` for instance, also replaces the other ways.
Axes overlay(Axes under, const Axes& over);

/// Rising numbers in the syntax of an axis: {"32", "124..130", "256..2048:x2"}.
std::vector<std::string> fold_numbers(std::span<const int64_t> numbers);

}  // namespace pa::sweep
