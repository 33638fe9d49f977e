// What pa-repro shows: the record on standard output, and on a terminal how far a long run is.
#pragma once

#include <chrono>

#include "repro/run/listener.hpp"
#include "support/errors.hpp"

namespace pa {

/// Returns `status`, or that of an error in place of a success whose text was lost. A reader that
/// has gone, as after `| head -1`, has lost nothing that it wanted.
int print_out(std::string_view text, int status = exit_code::ok);

class Terminal : public RunListener {
 public:
  explicit Terminal(bool json);

  void call_starts(const Record& record, std::span<const Extent> tensors,
                   std::optional<double> timeout) override;
  void finished(const Record& record) override;

  int status() const { return status_; }

 private:
  double seconds() const;

  bool json_;
  bool shows_progress_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<double> last_shown_;
  int status_ = exit_code::undecided;
};

}  // namespace pa
