// A matrix expanded into cells. A cell is a position in a grid, so a million of them stay small.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sweep/matrix/matrix.hpp"

namespace pa::sweep {

/// The start of the SHA-256 of a cell's role and flags: the same in any matrix, on any night.
using CellId = uint64_t;

CellId cell_id(const Case& c, Role role);
std::string id_text(CellId id);
std::optional<CellId> id_from(std::string_view text);

struct Shard {
  int64_t index = 1;  ///< From 1.
  int64_t count = 1;

  /// Reads "I/N". Throws UsageError.
  static Shard parse(std::string_view text);
  std::string text() const;
  bool operator==(const Shard&) const = default;
};

class Plan {
 public:
  /// Throws UsageError for a matrix over the limit, before expanding it, and for one in which a
  /// single case, or every cell, contradicts itself.
  explicit Plan(Matrix matrix, Shard shard = {});

  const Matrix& matrix() const { return matrix_; }
  /// True when it has only some of the matrix's cells, and other shards the rest.
  bool is_shard() const { return is_shard_; }
  /// Cells are numbered from 0. One that several grids share counts once.
  size_t size() const { return cells_.size(); }
  const std::vector<size_t>& cells_of_grid(size_t grid) const { return members_[grid]; }
  std::optional<size_t> find(CellId id) const;

  CellId id(size_t cell) const { return cells_[cell].id; }
  /// The first grid that has the cell.
  const Grid& grid(size_t cell) const { return matrix_.grids[cells_[cell].grid]; }
  Role role(size_t cell) const { return grid(cell).role; }
  /// False for a corner of a grid such as qlen above ctx.
  bool is_possible(size_t cell) const { return cells_[cell].possible; }
  Case case_of(size_t cell) const;
  /// Empty when the field is not set, when another replaces it, or when `--fit` or a dump chooses
  /// it.
  const std::string& value(size_t cell, const Field& field) const;

 private:
  struct Cell {
    CellId id = 0;
    size_t grid = 0;
    int64_t position = 0;
    bool possible = true;
    FieldSet unset;  ///< The fields that do not apply to it.
  };

  void separate_loaded_cells(std::vector<Cell>& cells) const;
  Cell make_cell(size_t grid, int64_t position) const;
  std::vector<Cell> every_cell(Role role) const;
  std::vector<Cell> sampled_cells() const;

  Matrix matrix_;
  bool is_shard_;
  std::vector<Cell> cells_;
  std::vector<std::vector<size_t>> members_;
  std::unordered_map<CellId, size_t> by_id_;
};

/// What validate() holds against the case, or "".
std::string contradiction(const Case& c);

}  // namespace pa::sweep
