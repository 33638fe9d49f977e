// Writes a result folder, so that whatever stops a sweep loses no finished cell.
#pragma once

#include <string>

#include "support/posix.hpp"
#include "sweep/store/outcome.hpp"
#include "sweep/store/run_info.hpp"

namespace pa::sweep {

namespace stored {
inline const std::string matrix = "/matrix.json";
inline const std::string audit = "/audit.json";   ///< An audit has it in place of a matrix.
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
  /// Starts a sweep by writing what it asks for, as the file `name`, and `info`. False when one was
  /// started before and `resume` is set. Throws UsageError when it is not set, and for a file that
  /// the sweep would write over.
  bool start(bool resume, const std::string& name, const std::string& content,
             const RunInfo& info) const;

  /// In one step. `name` starts with a slash.
  void replace(const std::string& name, std::string_view content) const;
  void write(const Matrix& matrix) const;
  void write(const RunInfo& info) const;
  void write_log(CellId id, std::string_view text) const;
  /// From a shard's folder. A cell that was OK has no log.
  void copy_log(const std::string& other_folder, CellId id) const;
  void copy_positive_controls(const std::string& other_folder);

  Journal results;
  Journal positive_controls;

 private:
  std::string path_;
  Fd lock_;
};

std::string log_path(const std::string& folder, CellId id);

}  // namespace pa::sweep
