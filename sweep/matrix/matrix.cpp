#include "sweep/matrix/matrix.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

constexpr int64_t most_values_in_ranges = 30 * most_cells;

void drop_repeats(std::vector<std::string>& values) {
  // A range rises, so it has none; hashing its million values would take a second.
  const auto rank = [](std::string_view value) { return std::pair(value.size(), value); };
  if (std::ranges::adjacent_find(values, std::greater_equal(), rank) == values.end()) return;
  std::unordered_set<std::string> seen;
  std::erase_if(values, [&](const std::string& value) { return !seen.insert(value).second; });
}

int64_t values_in_ranges(const Axes& axes) {
  int64_t values = 0;
  for (const Axis& axis : axes) values += axis.values_in_ranges();
  return values;
}

/// Plan counts the cells exactly, but needs the ranges written out. So this refuses beforehand what
/// is far past the limit, and in any matrix what would not fit in about a gigabyte.
void refuse_vast_ranges(const Matrix& matrix, bool is_sampled) {
  int64_t values = 0;
  for (const Grid& grid : matrix.grids) values += values_in_ranges(grid.axes);
  if (!is_sampled && values > 3 * most_cells) {
    throw UsageError(
        "the matrix's ranges have {} values in all, and the limit is {} cells; narrow them",
        with_commas(values), with_commas(most_cells));
  }
  for (const Expectation& known : matrix.expectations) values += values_in_ranges(known.where);
  if (values > most_values_in_ranges) {
    throw UsageError("the matrix's ranges have {} values in all, and the limit is {}; narrow them",
                     with_commas(values), with_commas(most_values_in_ranges));
  }
}

}  // namespace

int64_t Grid::size() const {
  int64_t product = 1;
  for (const Axis& axis : axes) {
    if (__builtin_mul_overflow(product, std::ssize(axis.values), &product)) return INT64_MAX;
  }
  return product;
}

std::set<const Field*> Matrix::fields_in_use() const {
  std::set<const Field*> used;
  for (const Grid& grid : grids) {
    for (const Axis& axis : grid.axes) used.insert(axis.field);
  }
  return used;
}

std::set<std::string> Matrix::values_of(const Field& field) const {
  std::set<std::string> values;
  for (const Grid& grid : grids) {
    if (const Axis* axis = find_axis(grid.axes, &field)) {
      values.insert(axis->values.begin(), axis->values.end());
    } else if (const Axis* mla = find_axis(grid.axes, &pa::field("mla"))) {
      for (const std::string& value : mla->values)
        values.insert(field.default_value(value == "yes"));
    } else {
      values.insert(field.default_value());
    }
  }
  return values;
}

std::string with_plain_spaces(std::string_view text) {
  return replaced(replaced(std::string(text), "\u00a0", " "), "\u202f", " ");
}

void pool_gpus(Axis& devices, std::vector<std::string>& gpus) {
  for (const std::string kind : {"hip", "cuda"}) {
    const auto is_numbered = [&](const std::string& name) { return name.starts_with(kind + ":"); };
    if (std::ranges::count_if(devices.values, is_numbered) < 2) continue;
    for (std::string& name : devices.values) {
      if (is_numbered(name)) gpus.push_back(std::exchange(name, kind));
    }
  }
  drop_repeats(devices.values);
  drop_repeats(gpus);
}

Matrix combine(MatrixFile file, const Axes& flags, bool is_sampled) {
  if (std::ranges::count(file.grids, Role::cell, &Grid::role) == 0) {
    file.grids.insert(file.grids.begin(), Grid());
  }
  Matrix matrix{std::move(file.title), std::move(file.grids), std::move(file.expectations)};
  for (Grid& grid : matrix.grids) {
    grid.axes = grid.role == Role::control ? overlay(overlay(file.base, flags), grid.axes)
                                           : overlay(overlay(file.base, grid.axes), flags);
  }
  refuse_vast_ranges(matrix, is_sampled);
  for (Expectation& known : matrix.expectations)
    std::ranges::for_each(known.where, &Axis::expand_ranges);
  for (Grid& grid : matrix.grids) {
    for (Axis& axis : grid.axes) {
      axis.expand_ranges();
      drop_repeats(axis.values);
      if (axis.field->name == "device") pool_gpus(axis, matrix.gpus);
    }
  }
  return matrix;
}

}  // namespace pa::sweep
