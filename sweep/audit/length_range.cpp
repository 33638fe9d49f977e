#include "sweep/audit/length_range.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace pa::sweep::audit {
namespace {

using Window = LengthRange::Window;

/// More windows than this are one fault with no simple pattern, and not that many faults.
constexpr size_t most_separate_windows = 3;
constexpr int64_t longest_period = 8192;

std::vector<Window> windows_in(const LengthSample& sample) {
  std::vector<Window> windows;
  bool has_passed = false;
  bool is_open = false;
  for (const auto& [length, answer] : sample) {
    if (answer == Answer::no) {
      has_passed = true;
      is_open = false;
    } else if (answer == Answer::yes) {
      if (!is_open) windows.push_back({has_passed ? length : 0});
      windows.back().last = length;
      is_open = true;
    }
  }
  if (is_open) windows.back().last = LengthRange::endless;
  return windows;
}

/// True when each length tried that lies whole periods after `witness` fails, and some of them do
/// so outside its own window.
bool recurs(int64_t witness, Window own, int64_t period, const LengthSample& sample) {
  if (own.last - own.first >= period) return false;
  bool was_seen = false;
  for (const auto& [length, answer] : sample) {
    if (length <= witness || (length - witness) % period != 0) continue;
    if (answer == Answer::no) return false;
    if (answer == Answer::yes && !own.contains(length)) was_seen = true;
  }
  return was_seen;
}

int64_t period_of(int64_t witness, Window own, const LengthSample& sample, int64_t page) {
  for (int64_t period = 2; period <= longest_period; period *= 2) {
    if (recurs(witness, own, period, sample)) return period;
  }
  return recurs(witness, own, page, sample) ? page : 0;
}

}  // namespace

bool LengthRange::contains(int64_t length) const {
  const Window& lowest = windows[0];
  if (period > 0 && length > lowest.last) {
    const int64_t first = std::max<int64_t>(lowest.first, 1);
    if (lowest.contains(first + (length - first) % period)) return true;
  }
  return std::ranges::any_of(windows, [&](Window each) { return each.contains(length); });
}

bool LengthRange::is_like(const LengthRange& other) const {
  const Window& ours = windows[0];
  const Window& theirs = other.windows[0];
  return (ours.last == endless) == (theirs.last == endless) && is_any() == other.is_any() &&
         std::max(ours.first, theirs.first) <= std::min(ours.last, theirs.last);
}

void LengthRange::widen(const LengthRange& other) {
  windows[0] = {std::min(windows[0].first, other.windows[0].first),
                std::max(windows[0].last, other.windows[0].last)};
  windows.insert(windows.end(), other.windows.begin() + 1, other.windows.end());
}

std::string LengthRange::text() const {
  const auto [first, last] = windows[0];
  if (is_any()) return "";
  if (last == endless) return fmt::format("from ctx {}", first);
  std::string text = fmt::format("at ctx {}..{}", first, last);
  if (first == last) text = fmt::format("at ctx {}", first);
  if (first == 0) text = fmt::format("up to ctx {}", last);
  if (period > 0) return fmt::format("{} and again every {}", text, period);
  return windows.size() > 1 ? text + " and at some longer ones" : text;
}

LengthRange range_around(int64_t witness, const LengthSample& sample, int64_t page) {
  LengthRange range{windows_in(sample)};
  const Window own =
      *std::ranges::find_if(range.windows, [&](Window each) { return each.contains(witness); });
  range.period = period_of(witness, own, sample, page);
  if (range.period == 0 && range.windows.size() > most_separate_windows) return range;

  std::erase_if(range.windows, [&](Window each) {
    if (each.contains(witness)) return false;
    if (range.period == 0) return true;
    const int64_t to_next = ((witness - each.first) % range.period + range.period) % range.period;
    return !each.contains(each.first + to_next);
  });
  return range;
}

}  // namespace pa::sweep::audit
