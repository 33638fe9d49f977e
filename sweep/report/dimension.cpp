#include "sweep/report/dimension.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "support/text.hpp"

namespace pa::sweep {
namespace {

/// A field that does not apply to a cell has no value, and comes first.
int64_t number_in(const std::string& value) {
  return value.empty() ? INT64_MIN : std::stoll(value);
}

void sort_numbers(Dimension& dimension) {
  std::vector<std::pair<int64_t, uint32_t>> order;
  order.reserve(dimension.values.size());
  for (const std::string& value : dimension.values)
    order.emplace_back(number_in(value), order.size());
  std::ranges::sort(order);
  std::vector<std::string> values;
  std::vector<uint32_t> moved_to(order.size());
  for (const auto& [number, from] : order) {
    moved_to[from] = static_cast<uint32_t>(values.size());
    values.push_back(std::move(dimension.values[from]));
  }
  dimension.values = std::move(values);
  for (uint32_t& index : dimension.index_of) index = moved_to[index];
}

}  // namespace

std::string Dimension::text(uint32_t index) const {
  constexpr size_t longest = 60;
  std::string_view value = values[index];
  if (field->kind() == Field::Kind::path) {
    size_t shared = value.rfind('/') + 1;
    for (const std::string& other : values) {
      while (other.starts_with('/') && !other.starts_with(value.substr(0, shared))) {
        shared = shared < 2 ? 0 : value.rfind('/', shared - 2) + 1;
      }
    }
    value.remove_prefix(shared > 1 ? shared : 0);
  } else if (field->kind() == Field::Kind::list && value.size() > longest) {
    const size_t cut = value.rfind(',', longest - 15);
    if (cut != std::string_view::npos) {
      return fmt::format("{},... ({} in all)", value.substr(0, cut),
                         std::ranges::count(value, ',') + 1);
    }
  }
  return value.empty() ? "-" : std::string(value);
}

std::vector<std::string> Dimension::fold(std::span<const uint32_t> indices) const {
  std::vector<std::string> words;
  std::vector<int64_t> numbers;
  for (const uint32_t index : indices) {
    if (field->kind() == Field::Kind::integer && !values[index].empty()) {
      numbers.push_back(number_in(values[index]));
    } else {
      words.push_back(text(index));
    }
  }
  for (std::string& piece : fold_numbers(numbers)) words.push_back(std::move(piece));
  return words;
}

std::vector<Dimension> dimensions_of(const Plan& plan, std::span<const size_t> cells) {
  std::set<const Field*> candidates;
  const Grid* last = nullptr;
  for (const size_t cell : cells) {
    if (last == &plan.grid(cell)) continue;
    last = &plan.grid(cell);
    for (const Axis& axis : last->axes) candidates.insert(axis.field);
  }
  std::vector<Dimension> dimensions;
  for (const Field* candidate : candidates) {
    Dimension dimension{candidate};
    std::unordered_map<std::string_view, uint32_t> index_of_value;
    for (const size_t cell : cells) {
      const std::string& value = plan.value(cell, *candidate);
      const auto [entry, is_new] = index_of_value.try_emplace(value, index_of_value.size());
      if (is_new) dimension.values.push_back(value);
      dimension.index_of.push_back(entry->second);
    }
    if (dimension.values.size() < 2) continue;
    if (candidate->kind() == Field::Kind::integer) sort_numbers(dimension);
    dimensions.push_back(std::move(dimension));
  }
  return dimensions;
}

std::string cell_name(const Plan& plan, size_t cell) {
  const Grid& grid = plan.grid(cell);
  const auto& grids = plan.matrix().grids;
  std::vector<std::string> parts;
  for (const Axis& axis : grid.axes) {
    const std::string& value = plan.value(cell, *axis.field);
    const auto differs_in = [&](const Grid& other) {
      const Axis* same = find_axis(other.axes, axis.field);
      return same == nullptr || same->values.size() > 1 || same->values[0] != value;
    };
    const bool tells = axis.values.size() > 1 || axis.field->group == "Shape" ||
                       differs_in(grids.front()) || differs_in(grids.back());
    if (tells && !value.empty()) parts.push_back(axis.field->name + "=" + value);
  }
  return parts.empty() ? "the base case" : join(parts, " ");
}

}  // namespace pa::sweep
