// What a sweep was asked to run, before it is expanded into cells.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "repro/case/record.hpp"
#include "sweep/matrix/axis.hpp"

namespace pa::sweep {

enum class Role { cell, control };

inline std::string_view role_name(Role role) { return role == Role::cell ? "cell" : "control"; }

/// The product of some axes. An explicit case or a CSV row is a grid of one cell.
struct Grid {
  std::string name;
  Role role = Role::cell;
  Axes axes;
  std::string origin;  ///< "FILE:LINE", for messages.

  /// Stops growing at INT64_MAX.
  int64_t size() const;
};

/// A known finding.
struct Expectation {
  Axes where;
  std::string verdict;  ///< "CRASH", "CRASH@1", "FLAKY", or empty for any finding.
  std::string reason;
  std::vector<std::string> runtimes;  ///< When not empty, it holds only on these versions,
  std::vector<std::string> hashes;    ///< and only for binaries whose SHA-256 starts so.
  std::vector<std::string> buffers;   ///< When not empty, only for a fault at one of these,
  std::vector<std::string> kinds;     ///< and of one of these fault_kind_words().
};

/// Complete in itself: the base and the flags are already part of each grid.
struct Matrix {
  std::string title;
  std::vector<Grid> grids;
  std::vector<Expectation> expectations;
  std::vector<std::string> gpus;  ///< Such as "cuda:1": what a cell for "cuda" may run on.
  std::string exec;               ///< The command to run in place of pa-repro.
  int64_t trials = 1;
  int64_t sample = 0;  ///< 0 is every cell.
  int64_t sample_seed = 0;
  bool coverage = false;  ///< Cells on sim record which instructions ran.

  /// Those that any grid sets.
  std::set<const Field*> fields_in_use() const;
  /// Over all grids; the default is among them when a grid does not set the field.
  std::set<std::string> values_of(const Field& field) const;
};

/// A file as it was written: its grids hold only what they set themselves.
struct MatrixFile {
  std::string title;
  Axes base;
  std::vector<Grid> grids;
  std::vector<Expectation> expectations;
};

/// Spreadsheets group thousands with no-break spaces, and web pages indent with them.
std::string with_plain_spaces(std::string_view text);

/// Both throw UsageError with the file and the line.
MatrixFile read_toml_matrix(const std::string& path);
MatrixFile read_csv_matrix(const std::string& path);

/// "cuda:0,cuda:1" spreads cells over two GPUs, so it is one value of the axis: "cuda".
void pool_gpus(Axis& devices, std::vector<std::string>& gpus);

/// Flags override the file, except where a control sets a field itself: that difference is what
/// makes it a control. Throws UsageError for ranges that are too long to write out.
Matrix combine(MatrixFile file, const Axes& flags, bool is_sampled);

}  // namespace pa::sweep
