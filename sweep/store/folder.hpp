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

/// A file of one record a line, only ever added to.
class Journal {
 public:
  explicit Journal(std::string path) : path_(std::move(path)) {}

  /// The sound records. A torn or damaged line is taken out, and the file as it was is kept
  /// beside it when a whole line had to go.
  std::vector<Outcome> recover();
  /// The line has reached the kernel when this returns, and the disk within about a second.
  void append(std::string line);
  void sync();

 private:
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
