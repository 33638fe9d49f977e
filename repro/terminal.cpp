#include "repro/terminal.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "support/log.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr double seconds_between_updates = 0.5;

std::string progress_of(const Record& record, double seconds) {
  const Case& c = record.c;
  const int64_t done = record.call.value_or(0) - c.first_call;
  if (c.duration > 0)
    return fmt::format("{}, {:.0f} of {} s", count_of(done, "call"), seconds, c.duration);
  return fmt::format("{} of {}, {:.0f} s", with_commas(done), count_of(c.calls(), "call"), seconds);
}

}  // namespace

int print_out(std::string_view text, int status) {
  try {
    write_all(STDOUT_FILENO, text, "cannot write to standard output");
  } catch (const ToolError& error) {
    if (errno == EPIPE) return status;
    log::error("{}", error.what());
    if (status == exit_code::ok) return exit_code::undecided;
  }
  return status;
}

Terminal::Terminal(bool json) : json_(json), shows_progress_(is_terminal(stderr)) {}

double Terminal::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Terminal::call_starts(const Record& record, std::span<const Extent> /*tensors*/,
                           std::optional<double> /*timeout*/) {
  const double now = seconds();
  if (!shows_progress_ || now < last_shown_.value_or(0) + seconds_between_updates) return;
  last_shown_ = now;
  // The cursor goes back, so that a runtime's message writes over this.
  std::fputs((erase_line + progress_of(record, now) + "\r").c_str(), stderr);
}

void Terminal::finished(const Record& record) {
  if (last_shown_) std::fputs(erase_line, stderr);
  Record timed = record;
  timed.total_seconds = seconds();
  status_ = print_out(json_ ? json_line(record_to_json(timed)) + "\n" : record_text(timed),
                      exit_code_for(record.verdict));
}

}  // namespace pa
