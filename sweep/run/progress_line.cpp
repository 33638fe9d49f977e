#include "sweep/run/progress_line.hpp"

#include <cmath>
#include <cstdio>

#include <fmt/core.h>

#include "support/clock.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"
#include "sweep/escape.hpp"

namespace pa::sweep {
namespace {

/// Progress that nobody can read is no reason to stop a sweep.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

ProgressLine::ProgressLine(size_t done, size_t total)
    : done_before_(done),
      done_(done),
      total_(total),
      started_(steady_seconds()),
      shown_(started_),
      live_(is_terminal(stderr)) {}

ProgressLine::~ProgressLine() {
  if (live_) show(erase_line);
}

void ProgressLine::advance(size_t findings, const std::string& news) {
  ++done_;
  findings_ += findings;
  if (!news.empty()) {
    show(fmt::format("{}[{}/{}] {}\n{}", live_ ? erase_line : "", done_, total_, one_line(news),
                     live_ ? status() : ""));
  }
  refresh();
}

void ProgressLine::refresh() {
  if (steady_seconds() - shown_ < (live_ ? 0.1 : 15)) return;
  shown_ = steady_seconds();
  show(live_ ? erase_line + status() : status() + "\n");
}

std::string ProgressLine::status() const {
  const double elapsed = steady_seconds() - started_;
  std::string text =
      fmt::format("[{}/{}] {} in {}", done_, total_,
                  count_of(static_cast<int64_t>(findings_), "finding"), duration_text(elapsed));
  if (done_ > done_before_) {
    const double each = elapsed / static_cast<double>(done_ - done_before_);
    text +=
        fmt::format(", about {} left", duration_text(each * static_cast<double>(total_ - done_)));
  }
  return text;
}

std::string duration_text(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace pa::sweep
