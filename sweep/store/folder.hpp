// Writes a result folder, so that whatever stops a sweep loses no finished cell.
#pragma once

#include <string>

#include "support/posix.hpp"
#include "sweep/store/outcome.hpp"
#include "sweep/store/run_info.hpp"

namespace pa::sweep {

namespace stored {
inline const std::string matrix = "/matrix.json";
inline const std::string run_info = "/run.json";  ///< Written last: it marks a started sweep.
inline const std::string results = "/results.jsonl";
inline const std::string positive_controls = "/positive-controls.jsonl";
inline const std::string logs = "/logs";
}  // namespace stored

/// A file of one record a line. A line is added at the end, or the whole file replaced in one step.
class Journal {
 public:
  explicit Journal(std::string path) : path_(std::move(path)) {}

  /// The sound records. A torn or damaged line is taken out, and the file as it was is kept
  /// beside it when a whole line had to go.
  std::vector<Outcome> recover();
  /// Takes out each interrupted record that a later one for its cell has taken in.
  void drop_superseded();
  /// The line has reached the kernel when this returns, and the disk within about a second.
  void append(std::string line);
  void sync();

 private:
  void rewrite(const std::vector<Outcome>& kept);

  std::string path_;
  Fd file_;
  double synced_ = 0;
};

/// The whole text of stored records.
class RecordTexts {
 public:
  explicit RecordTexts(std::string path) : path_(std::move(path)) {}
  std::string of(const Outcome& outcome);

 private:
  std::string path_;
  Fd file_;
};

class Folder {
 public:
  /// Creates the folder if need be, and locks it. Throws UsageError when another sweep has it.
  explicit Folder(const std::string& path);

  const std::string& path() const { return path_; }
  /// True when a sweep was started here before.
  bool is_used() const;

  /// Throws UsageError, in a folder that is not used, for a file that a sweep would write over.
  void refuse_foreign_files(const Matrix& matrix) const;

  void write(const Matrix& matrix) const;
  void write(const RunInfo& info) const;
  void write_log(CellId id, std::string_view text) const;

  Journal results;
  Journal positive_controls;

 private:
  std::string path_;
  Fd lock_;
};

std::string log_path(const std::string& folder, CellId id);

}  // namespace pa::sweep
