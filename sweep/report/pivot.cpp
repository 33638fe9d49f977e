#include "sweep/report/pivot.hpp"

#include <algorithm>
#include <map>

#include "support/errors.hpp"
#include "support/text.hpp"
#include "sweep/report/dimension.hpp"

namespace pa::sweep {
namespace {

constexpr size_t most_columns = 16;
constexpr size_t most_rows = 64;
constexpr size_t widest_headings = 80;
constexpr size_t most_entries_on_a_page = 20'000;

using Indices = std::vector<uint32_t>;

bool is_numeric(const Dimension& axis) { return axis.field->kind() == Field::Kind::integer; }

Table::Entry entry_for(const Assessment& assessment, size_t cell) {
  const auto& outcome = assessment.sweep.outcomes[cell];
  return {assessment.label(cell), cell, outcome && is_finding(outcome->verdict)};
}

/// The cells behind one entry of a table.
class Tally {
 public:
  void add(const Assessment& assessment, size_t cell) {
    const auto& outcome = assessment.sweep.outcomes[cell];
    const int severity = outcome ? outcome->severity() : Outcome().severity();
    if (total_++ == 0 || severity > severity_) {
      worst_ = cell;
      severity_ = severity;
      as_bad_ = 0;
    }
    as_bad_ += assessment.label(cell) == assessment.label(worst_) ? 1 : 0;
  }

  Table::Entry entry(const Assessment& assessment) const {
    if (total_ == 0) return {"-"};
    Table::Entry entry = entry_for(assessment, worst_);
    if (as_bad_ < total_) entry.text += fmt::format(" ({} of {})", as_bad_, total_);
    return entry;
  }

 private:
  size_t worst_ = 0;
  int severity_ = 0;
  int64_t as_bad_ = 0;
  int64_t total_ = 0;
};

/// A table whose rows and columns still know their values, so that they can be merged.
class Pivot {
 public:
  Pivot(const Assessment& assessment, std::span<const size_t> cells,
        std::vector<const Dimension*> down, const Dimension* across)
      : down_(std::move(down)), across_(across) {
    const size_t width = across == nullptr ? 1 : across->values.size();
    for (uint32_t i = 0; i < width; ++i) columns_.push_back({i});
    std::map<Indices, std::vector<Tally>> tallies;
    Indices key(down_.size());
    for (size_t i = 0; i < cells.size(); ++i) {
      for (size_t j = 0; j < down_.size(); ++j) key[j] = down_[j]->index_of[i];
      auto& row = tallies.try_emplace(key, width).first->second;
      row[across == nullptr ? 0 : across->index_of[i]].add(assessment, cells[i]);
    }
    for (const auto& [indices, row] : tallies) {
      rows_.emplace_back();
      for (const uint32_t index : indices) rows_.back().key.push_back({index});
      for (const Tally& tally : row) rows_.back().entries.push_back(tally.entry(assessment));
    }
  }

  size_t height() const { return rows_.size(); }

  void fold() {
    if (columns_.size() > most_columns && is_numeric(*across_)) fold_columns();
    for (size_t axis = down_.size(); axis-- > 0;) {
      const bool is_long = down_[axis]->values.size() > most_columns || rows_.size() > most_rows;
      if (is_long && is_numeric(*down_[axis])) fold_rows(axis);
    }
  }

  Table table() const {
    Table table;
    for (const Dimension* axis : down_) table.header.push_back(axis->field->name);
    if (across_ == nullptr) {
      table.header.emplace_back("verdict");
    } else {
      if (down_.empty()) table.header.emplace_back();
      table.header.back() += (down_.empty() ? "" : " \\ ") + across_->field->name;
      for (const Indices& column : columns_) table.header.push_back(heading(*across_, column));
    }
    for (const Row& row : rows_) {
      auto& line = table.rows.emplace_back(down_.empty() ? 1 : 0, Table::Entry{"verdict"});
      for (size_t j = 0; j < down_.size(); ++j) line.push_back({heading(*down_[j], row.key[j])});
      line.insert(line.end(), row.entries.begin(), row.entries.end());
    }
    return table;
  }

 private:
  struct Row {
    std::vector<Indices> key;
    std::vector<Table::Entry> entries;
  };

  static std::string heading(const Dimension& axis, const Indices& indices) {
    const auto pieces = axis.fold(indices);
    if (pieces.size() <= 4) return join(pieces, ",");
    return fmt::format("{} to {} ({} values)", axis.text(indices.front()),
                       axis.text(indices.back()), indices.size());
  }

  void fold_columns() {
    size_t kept = 0;
    for (size_t next = 1; next < columns_.size(); ++next) {
      const auto repeats = [&](const Row& row) {
        return row.entries[kept].text == row.entries[next].text;
      };
      if (std::ranges::all_of(rows_, repeats)) {
        columns_[kept].push_back(columns_[next][0]);
      } else if (++kept != next) {
        columns_[kept] = columns_[next];
        for (Row& row : rows_) row.entries[kept] = row.entries[next];
      }
    }
    columns_.resize(kept + 1);
    for (Row& row : rows_) row.entries.resize(kept + 1);
  }

  /// Merges each row into the last one that differs from it only on `axis`, if they read the same.
  void fold_rows(size_t axis) {
    std::vector<Row> folded;
    std::map<std::vector<Indices>, size_t> last_like;
    for (Row& row : rows_) {
      auto others = row.key;
      others[axis].clear();
      const auto [last, is_first] = last_like.try_emplace(std::move(others), folded.size());
      if (!is_first && folded[last->second].key[axis].back() < row.key[axis][0] &&
          std::ranges::equal(folded[last->second].entries, row.entries, {}, &Table::Entry::text,
                             &Table::Entry::text)) {
        folded[last->second].key[axis].push_back(row.key[axis][0]);
      } else {
        last->second = folded.size();
        folded.push_back(std::move(row));
      }
    }
    rows_ = std::move(folded);
  }

  std::vector<const Dimension*> down_;
  const Dimension* across_;
  std::vector<Indices> columns_;
  std::vector<Row> rows_;
};

/// The axis with the most values among those that fit. Failing that, the shorter of two that form
/// a full grid, which may well fold to a few columns. Failing that, null.
const Dimension* axis_to_go_across(const std::vector<const Dimension*>& axes, size_t cells,
                                   bool unfolded) {
  const auto length = [](const Dimension* axis) { return axis->values.size(); };
  const Dimension* best = nullptr;
  for (const Dimension* axis : axes) {
    if (length(axis) > (unfolded ? 256 : most_columns)) continue;
    size_t width = 0;
    for (uint32_t i = 0; i < length(axis); ++i) width += axis->text(i).size() + 2;
    const bool fits = width <= widest_headings || is_numeric(*axis);
    if (fits && (best == nullptr || length(axis) > length(best))) best = axis;
  }
  if (best != nullptr || axes.size() != 2 || length(axes[0]) * length(axes[1]) > cells) return best;
  const Dimension* shorter = std::ranges::min(axes, {}, length);
  return is_numeric(*shorter) ? shorter : nullptr;
}

/// How much the share of cells that are not OK differs from one value of the axis to another.
double influence(const Assessment& assessment, std::span<const size_t> cells,
                 const Dimension& axis) {
  std::vector<std::pair<double, double>> bad_of_all(axis.values.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    bad_of_all[axis.index_of[i]].first += assessment.label(cells[i]) == "OK" ? 0 : 1;
    bad_of_all[axis.index_of[i]].second += 1;
  }
  const auto share = [](std::pair<double, double> counts) { return counts.first / counts.second; };
  const auto [least, most] = std::ranges::minmax(bad_of_all, {}, share);
  return share(most) - share(least);
}

void cut_short(Document& document, Table table, size_t limit) {
  const int64_t extra = std::ssize(table.rows) - static_cast<int64_t>(limit);
  if (extra > 0) table.rows.resize(limit);
  document.emplace_back(std::move(table));
  if (extra > 0) {
    document.emplace_back(Paragraph{
        fmt::format("And {}; the csv format has every cell.", count_of(extra, "more row"))});
  }
}

}  // namespace

Layout Layout::parse(std::string_view text, const Plan& plan) {
  const auto names = split(text, ",");
  if (names.size() != 2 || &field(names[0]) == &field(names[1])) {
    throw UsageError("--pivot takes two different fields, such as qlen,bs");
  }
  for (const std::string& name : names) {
    if (!plan.matrix().fields_in_use().contains(&field(name))) {
      throw UsageError("--pivot: {} is not an axis of this sweep", field(name).name);
    }
  }
  return {&field(names[0]), &field(names[1])};
}

Document pivot_table(const Assessment& assessment, std::span<const size_t> cells,
                     const Layout& layout) {
  const auto dimensions = dimensions_of(assessment.sweep.plan, cells);
  std::vector<const Dimension*> shown;
  std::vector<std::string> summed;
  const Dimension* chosen_across = nullptr;
  for (const Dimension& axis : dimensions) {
    if (axis.field == layout.columns) chosen_across = &axis;
    if (layout.rows == nullptr || axis.field == layout.rows || axis.field == layout.columns) {
      shown.push_back(&axis);
    } else {
      summed.push_back(axis.field->name);
    }
  }
  const bool unfolded = layout.spacious && cells.size() <= most_entries_on_a_page;
  for (;;) {
    const Dimension* across =
        layout.rows != nullptr ? chosen_across : axis_to_go_across(shown, cells.size(), unfolded);
    auto down = shown;
    std::erase(down, across);
    Pivot pivot(assessment, cells, down, across);
    if (!unfolded) pivot.fold();
    if (!unfolded && pivot.height() > most_rows && shown.size() > 2) {
      const auto least = std::ranges::min_element(
          shown, {}, [&](const Dimension* axis) { return influence(assessment, cells, *axis); });
      summed.push_back((*least)->field->name);
      shown.erase(least);
      continue;
    }
    Document document;
    cut_short(document, pivot.table(), unfolded ? most_entries_on_a_page : 4 * most_rows);
    if (!summed.empty()) {
      document.emplace_back(
          Paragraph{fmt::format("Each entry is the worst over {}.", prose_list(summed))});
    }
    return document;
  }
}

Document list_table(const Assessment& assessment, const std::vector<NamedCell>& cells,
                    const Layout& layout) {
  const Plan& plan = assessment.sweep.plan;
  const bool has_names = std::ranges::any_of(cells, [](auto& it) { return !it.name.empty(); });
  std::vector<size_t> numbers(cells.size());
  std::ranges::transform(cells, numbers.begin(), &NamedCell::cell);
  const auto dimensions = dimensions_of(plan, numbers);
  // Many fields that few of the rows use would make a wide table of little.
  const bool in_columns = !dimensions.empty() && dimensions.size() <= 8;

  Table table;
  if (has_names) table.header.emplace_back("name");
  for (size_t j = 0; in_columns && j < dimensions.size(); ++j) {
    table.header.push_back(dimensions[j].field->name);
  }
  if (!in_columns) table.header.emplace_back("case");
  table.header.emplace_back("verdict");
  const size_t limit = layout.spacious ? most_entries_on_a_page : 4 * most_rows;
  table.rows.resize(cells.size());
  for (size_t i = 0; i < std::min(cells.size(), limit); ++i) {
    auto& row = table.rows[i];
    if (has_names) row.push_back({cells[i].name});
    for (size_t j = 0; in_columns && j < dimensions.size(); ++j) {
      row.push_back({dimensions[j].text(dimensions[j].index_of[i])});
    }
    if (!in_columns) row.push_back({cell_name(plan, cells[i].cell)});
    row.push_back(entry_for(assessment, cells[i].cell));
  }
  Document document;
  cut_short(document, std::move(table), limit);
  return document;
}

}  // namespace pa::sweep
