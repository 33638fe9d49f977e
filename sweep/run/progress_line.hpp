// How far a sweep has come, on standard error: one live line on a terminal, plain lines in a log.
#pragma once

#include <string>

namespace pa::sweep {

class ProgressLine {
 public:
  /// `done` of `total` cells or binaries were finished by an earlier run.
  ProgressLine(size_t done, size_t total);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// Counts a cell, or a binary of an audit. `news` gets a line of its own, unless it is empty.
  void advance(size_t findings, const std::string& news);
  void refresh();

 private:
  std::string status() const;

  size_t done_before_;
  size_t done_;
  size_t total_;
  size_t findings_ = 0;
  double started_;
  double shown_;
  bool live_;
};

/// "8 s", "3 min 20 s", "2 h 05 min".
std::string duration_text(double seconds);

}  // namespace pa::sweep
