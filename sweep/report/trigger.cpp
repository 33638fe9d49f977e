#include "sweep/report/trigger.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/text.hpp"
#include "sweep/report/dimension.hpp"

namespace pa::sweep {
namespace {

constexpr size_t most_pieces = 6;
constexpr size_t most_conditions = 4;

/// The values that failing cells have on one axis.
struct AxisCondition {
  const Dimension* axis = nullptr;
  std::vector<bool> admits;
  std::vector<std::string> pieces;
  bool needed = true;

  bool holds(size_t i) const { return admits[axis->index_of[i]]; }
  bool admits_all() const { return std::ranges::count(admits, false) == 0; }
};

AxisCondition condition_on(const Dimension& axis, const std::vector<bool>& fails) {
  AxisCondition condition{&axis, std::vector<bool>(axis.values.size())};
  for (size_t i = 0; i < fails.size(); ++i) {
    if (fails[i]) condition.admits[axis.index_of[i]] = true;
  }
  std::vector<uint32_t> indices;
  for (uint32_t i = 0; i < axis.values.size(); ++i) {
    if (condition.admits[i]) indices.push_back(i);
  }
  condition.pieces = axis.fold(indices);
  return condition;
}

/// True when each cell that does not fail breaks one of the needed conditions.
bool separates(const std::vector<AxisCondition>& conditions, const std::vector<bool>& fails) {
  for (size_t i = 0; i < fails.size(); ++i) {
    const auto excludes = [&](const AxisCondition& each) { return each.needed && !each.holds(i); };
    if (!fails[i] && std::ranges::none_of(conditions, excludes)) return false;
  }
  return true;
}

}  // namespace

std::string trigger_sentence(const Sweep& sweep, std::span<const size_t> cells,
                             std::string_view kind) {
  std::vector<size_t> judged;
  std::vector<bool> fails;
  for (const size_t cell : cells) {
    const auto& outcome = sweep.outcomes[cell];
    if (!outcome || !is_decided(outcome->verdict)) continue;
    judged.push_back(cell);
    fails.push_back(outcome->kind() == kind);
  }
  if (judged.size() < 2 || std::ranges::count(fails, true) == 0) return "";
  if (std::ranges::count(fails, false) == 0) return fmt::format("{} in every cell that ran.", kind);

  const auto dimensions = dimensions_of(sweep.plan, judged);
  std::vector<AxisCondition> conditions;
  conditions.reserve(dimensions.size());
  for (const Dimension& axis : dimensions) conditions.push_back(condition_on(axis, fails));
  if (!separates(conditions, fails)) return "";
  // Where axes move together either would do. The longest conditions go first, then the last
  // fields.
  std::vector<AxisCondition*> order;
  order.reserve(conditions.size());
  for (AxisCondition& each : conditions) order.push_back(&each);
  std::ranges::sort(order, std::greater(),
                    [](auto* each) { return std::pair(each->pieces.size(), each); });
  for (AxisCondition* each : order) {
    each->needed = false;
    each->needed = !separates(conditions, fails);
  }

  std::vector<std::string> needed;
  std::vector<std::string> free;
  for (const AxisCondition& each : conditions) {
    const std::string& name = each.axis->field->name;
    if (each.needed && each.pieces.size() > most_pieces) return "";
    if (each.needed) {
      const bool unset = each.pieces == std::vector<std::string>{"-"};
      needed.push_back(unset ? "no " + name : name + " " + prose_list(each.pieces, "or"));
    }
    if (each.admits_all()) free.push_back(name);
  }
  if (needed.size() > most_conditions) return "";
  return fmt::format("{} at {}{}, and in no other cell.", kind, prose_list(needed),
                     free.empty() ? "" : fmt::format(", at every {} tried", prose_list(free)));
}

}  // namespace pa::sweep
