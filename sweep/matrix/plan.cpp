#include "sweep/matrix/plan.hpp"

#include <algorithm>
#include <random>
#include <ranges>
#include <unordered_set>

#include "repro/case/command.hpp"
#include "support/numbers.hpp"
#include "support/sha256.hpp"
#include "support/sorting.hpp"
#include "support/text.hpp"

namespace pa::sweep {
namespace {

/// The last axis changes fastest.
Case case_at(const Grid& grid, int64_t position) {
  Case c;
  for (const Axis& axis : std::views::reverse(grid.axes)) {
    axis.field->set(c, axis.values[position % std::ssize(axis.values)]);
    position /= std::ssize(axis.values);
  }
  return c;
}

/// For each grid, the cells of that role in it and in those before it.
std::vector<int64_t> running_totals(const Matrix& matrix, Role role) {
  std::vector<int64_t> totals;
  int64_t total = 0;
  for (const Grid& grid : matrix.grids) {
    if (grid.role == role) total += std::min(grid.size(), INT64_MAX - total);
    totals.push_back(total);
  }
  return totals;
}

void check_size(const Matrix& matrix) {
  int64_t cells = running_totals(matrix, Role::cell).back();
  if (matrix.sample > 0 && cells < INT64_MAX) cells = std::min(cells, matrix.sample);
  cells = std::max(cells, running_totals(matrix, Role::control).back());
  if (cells > most_cells) {
    throw UsageError("the matrix has {} cells and the limit is {}; narrow it or give --sample N",
                     cells == INT64_MAX ? "over 2^63" : with_commas(cells),
                     with_commas(most_cells));
  }
}

/// Dealing the cells out in the order of their ids gives even shards, whatever the order of the
/// file, and gives no shard all the slow values of an axis.
std::unordered_set<CellId> ids_in_shard(std::vector<CellId> ids, Shard shard) {
  sort_unique(ids);
  std::unordered_set<CellId> dealt;
  for (int64_t i = shard.index - 1; i < std::ssize(ids); i += shard.count) dealt.insert(ids[i]);
  return dealt;
}

CellId id_of(const std::vector<std::string>& arguments, Role role) {
  std::string text(role_name(role));
  for (const std::string& word : arguments) text.append(1, '\0').append(word);
  return std::stoull(sha256(bytes_of(text)).substr(0, 16), nullptr, 16);
}

/// True for a number, such as the window, that the case.json of `--load` sets. Given as 0, it makes
/// another case.
bool is_left_to_dump(const Field& field, const Case& c) {
  return !c.load.empty() && field.has(trait::saved_in_dump) && field.kind() != Field::Kind::word &&
         !field.is_given(c);
}

}  // namespace

CellId cell_id(const Case& c, Role role) { return id_of(identifying_arguments(c), role); }

std::string id_text(CellId id) { return fmt::format("{:016x}", id); }

std::optional<CellId> id_from(std::string_view text) { return whole_text_as<CellId>(text, 16); }

std::string contradiction(const Case& c) {
  try {
    validate(c);
    return "";
  } catch (const UsageError& error) {
    return error.what();
  }
}

Shard Shard::parse(std::string_view text) {
  const auto parts = split(text, "/");
  if (parts.size() == 2) {
    const Shard shard{parse_integer(parts[0]), parse_integer(parts[1])};
    if (shard.index >= 1 && shard.index <= shard.count && shard.count <= most_cells) return shard;
  }
  throw UsageError("--shard: '{}' is not I/N with I from 1 to N, such as 1/4", text);
}

std::string Shard::text() const { return fmt::format("{}/{}", index, count); }

Plan::Plan(Matrix matrix, Shard shard)
    : matrix_(std::move(matrix)), is_shard_(shard.count > 1), members_(matrix_.grids.size()) {
  check_size(matrix_);
  auto drawn = matrix_.sample > 0 ? sampled_cells() : every_cell(Role::cell);
  if (std::ranges::none_of(drawn, &Cell::possible)) {
    throw UsageError("{}", contradiction(case_at(matrix_.grids[drawn[0].grid], drawn[0].position)));
  }
  for (const Cell& control : every_cell(Role::control)) drawn.push_back(control);
  if (matrix_.fields_in_use().contains(&field("load"))) separate_loaded_cells(drawn);

  if (is_shard_) {
    std::vector<CellId> ids(drawn.size());
    std::ranges::transform(drawn, ids.begin(), &Cell::id);
    const auto own = ids_in_shard(std::move(ids), shard);
    std::erase_if(drawn, [&](const Cell& cell) { return !own.contains(cell.id); });
  }
  // Of each cell: positions that differ in an unused field repeat it.
  std::vector<size_t> last_grid;
  for (const Cell& cell : drawn) {
    const auto [entry, is_new] = by_id_.emplace(cell.id, cells_.size());
    if (is_new) {
      cells_.push_back(cell);
      last_grid.push_back(SIZE_MAX);
    }
    if (std::exchange(last_grid[entry->second], cell.grid) != cell.grid) {
      members_[cell.grid].push_back(entry->second);
    }
  }
}

// An id leaves out each field at its default. Where that makes two cells of a dump alike, the one
// that leaves the most to the dump keeps the id.
void Plan::separate_loaded_cells(std::vector<Cell>& cells) const {
  std::unordered_map<CellId, FieldSet> plainest;
  for (const Cell& cell : cells) {
    FieldSet& unset = plainest[cell.id];
    if (cell.unset.count() > unset.count()) unset = cell.unset;
  }
  for (Cell& cell : cells) {
    if (cell.unset == plainest.at(cell.id)) continue;
    const Grid& owner = matrix_.grids[cell.grid];
    std::vector<std::string> arguments = case_arguments(case_at(owner, cell.position));
    arguments.emplace_back("as given");
    cell.id = id_of(arguments, owner.role);
  }
}

Plan::Cell Plan::make_cell(size_t grid, int64_t position) const {
  const Grid& owner = matrix_.grids[grid];
  const Case c = case_at(owner, position);
  const std::string problem = contradiction(c);
  if (!problem.empty() && owner.size() == 1 && !owner.origin.empty()) {
    throw UsageError("{}: {}", owner.origin, problem);
  }
  Cell cell{cell_id(c, owner.role), grid, position, problem.empty()};
  for (const Field& each : fields())
    cell.unset.set(each.index(), !each.applies(c) || is_left_to_dump(each, c));
  return cell;
}

std::vector<Plan::Cell> Plan::every_cell(Role role) const {
  std::vector<Cell> cells;
  for (size_t grid = 0; grid < matrix_.grids.size(); ++grid) {
    const int64_t count = matrix_.grids[grid].role == role ? matrix_.grids[grid].size() : 0;
    for (int64_t position = 0; position < count; ++position) {
      cells.push_back(make_cell(grid, position));
    }
  }
  return cells;
}

// The first steps of a Fisher-Yates shuffle, on an array that is never written out. The standard
// fixes the output of mt19937_64, so a stored matrix draws the same cells everywhere.
std::vector<Plan::Cell> Plan::sampled_cells() const {
  const auto totals = running_totals(matrix_, Role::cell);
  const int64_t total = totals.back();
  std::mt19937_64 random(matrix_.sample_seed);
  std::unordered_map<int64_t, int64_t> moved;
  const auto at = [&](int64_t i) -> int64_t& { return moved.emplace(i, i).first->second; };
  std::unordered_set<CellId> seen;
  std::vector<Cell> cells;
  for (int64_t i = 0; i < std::min(total, 2 * most_cells) && std::ssize(seen) < matrix_.sample;
       ++i) {
    std::swap(at(i), at(i + static_cast<int64_t>(random() % (total - i))));
    const size_t grid = std::ranges::upper_bound(totals, at(i)) - totals.begin();
    cells.push_back(make_cell(grid, at(i) - (grid == 0 ? 0 : totals[grid - 1])));
    seen.insert(cells.back().id);
  }
  std::ranges::sort(cells, {},
                    [](const Cell& cell) { return std::pair(cell.grid, cell.position); });
  return cells;
}

std::optional<size_t> Plan::find(CellId id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? std::nullopt : std::optional(found->second);
}

Case Plan::case_of(size_t cell) const {
  Case c = case_at(grid(cell), cells_[cell].position);
  if (!c.dump.empty()) c.dump += "/" + id_text(id(cell));
  return c;
}

const std::string& Plan::value(size_t cell, const Field& field) const {
  static const std::string none;
  if (cells_[cell].unset[field.index()]) return none;
  int64_t position = cells_[cell].position;
  for (const Axis& axis : std::views::reverse(grid(cell).axes)) {
    if (axis.field == &field) return axis.values[position % std::ssize(axis.values)];
    position /= std::ssize(axis.values);
  }
  return field.default_value(field.has_mla_default() && value(cell, pa::field("mla")) == "yes");
}

}  // namespace pa::sweep
