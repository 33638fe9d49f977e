#include "sweep/matrix/axis.hpp"

#include <algorithm>
#include <filesystem>

#include <glob.h>

#include "repro/source/bundled.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "sweep/escape.hpp"

namespace pa::sweep {
namespace {

namespace fs = std::filesystem;

std::string canonical(const Field& field, std::string_view typed) {
  thread_local Case scratch;
  field.set(scratch, typed);
  if (const std::string note = reading_note(field, typed); !note.empty()) log::info("{}", note);
  return field.get(scratch);
}

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

std::vector<std::string> paths_named(std::string_view typed, const std::string& folder) {
  if (is_bundled(typed)) return {std::string(typed)};
  const char* home = std::getenv("HOME");
  const fs::path path = typed.starts_with("~/") && home != nullptr
                            ? fs::path(home) / typed.substr(2)
                            : fs::path(folder) / typed;
  // Taking out ".." changes the meaning of a path that goes through a symbolic link.
  std::error_code unreadable;
  std::string name = fs::absolute(path).lexically_normal();
  if (is_file(path) && !fs::equivalent(path, name, unreadable)) name = fs::canonical(path);
  if (name.size() > 1 && name.ends_with('/')) name.pop_back();
  if (typed.find('*') == std::string_view::npos || is_file(name)) return {name};

  glob_t matches{};
  glob(name.c_str(), 0, nullptr, &matches);
  std::vector<std::string> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  if (paths.empty()) throw UsageError("no file matches {}", name);
  return paths;
}

void add_range(Axis& axis, std::string_view typed) {
  const auto refuse = [&](std::string_view why) {
    return UsageError("--{}: the range '{}' {}", axis.field->name, typed, why);
  };
  const size_t dots = typed.find("..");
  const size_t colon = std::min(typed.find(':', dots), typed.size());
  const auto bound = [&](size_t from, size_t to) {
    return parse_integer(canonical(*axis.field, typed.substr(from, to - from)));
  };
  if (typed.find("...") != std::string_view::npos) throw refuse("needs two dots, not three");
  const int64_t first = bound(0, dots);
  const int64_t last = bound(dots + 2, colon);
  const std::string stride = colon < typed.size() ? lower(trim(typed.substr(colon + 1))) : "1";
  const bool multiplies = stride.starts_with('x') || stride.starts_with('*');
  const int64_t step = parse_integer(stride.substr(multiplies ? 1 : 0));
  if (last < first) throw refuse("runs backwards");
  if (step < (multiplies ? 2 : 1) || (multiplies && first < 1)) throw refuse("never advances");
  if (multiplies) {
    for (int64_t value = first;; value *= step) {
      axis.values.push_back(std::to_string(value));
      if (value > last / step) return;
    }
  }
  const int64_t steps = (last - first) / step;
  if (steps >= most_cells - std::ssize(axis.values) - axis.values_in_ranges()) {
    throw refuse(fmt::format("passes the limit of {} cells", with_commas(most_cells)));
  }
  axis.ranges.push_back({axis.values.size(), first, step, steps + 1});
}

void add_number(Axis& axis, const std::string& item) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (item.find("..") != std::string::npos) return add_range(axis, item);
  if (item.size() == 3 && item[0] == '0' && is_digit(item[1]) &&
      (!axis.values.empty() || !axis.ranges.empty())) {
    axis.expand_ranges();
    throw UsageError("--{}: commas separate the values of an axis; for one number write {}{}",
                     axis.field->name, axis.values.back(), item);
  }
  if (const auto ends = split(item, "-");
      ends.size() == 2 && std::ranges::all_of(ends[0] + ends[1], is_digit)) {
    throw UsageError("--{}: write the range '{}' as {}..{}", axis.field->name, item, ends[0],
                     ends[1]);
  }
  axis.add_value(item, "");
}

/// True when setting `field` must take away `other`, which says the same thing in another way.
bool displaces(const Field& field, const Field& other) {
  if (field.has(trait::batch)) return other.has(trait::batch) && other.kind() == Field::Kind::list;
  if (field.name == "kernel" && other.has(trait::within_source)) return true;
  return field.has(trait::source) && other.has(trait::source);
}

}  // namespace

void Axis::add_value(std::string_view typed, const std::string& folder) {
  // An unset shell variable must not quietly run the bundled kernel in place of the user's.
  if (trim(typed).empty() && field->kind() != Field::Kind::list) {
    throw UsageError("--{} needs a value", field->name);
  }
  const bool is_path = field->kind() == Field::Kind::path;
  for (std::string& value :
       is_path ? paths_named(typed, folder) : std::vector{canonical(*field, typed)}) {
    if (one_line(value) != value) {  // Neither JSON nor a one-line command could hold it.
      throw UsageError("--{}: '{}' is not UTF-8, or has a control character", field->name, value);
    }
    values.push_back(std::move(value));
  }
}

void Axis::add_values(std::string_view typed, const std::string& folder) {
  using enum Field::Kind;
  const Field::Kind kind = field->kind();
  const bool is_cpp_name = kind == text && typed.find_first_of("<(") != std::string::npos;
  if (kind == list || is_cpp_name || (kind == path && is_file(fs::path(folder) / typed))) {
    return add_value(typed, folder);
  }
  const auto items = split(typed, kind == path || kind == text ? "," : ",;[]\"'");
  if (items.empty()) throw UsageError("--{} needs a value", field->name);
  for (const std::string& item : items) {
    if (kind == integer) {
      add_number(*this, item);
    } else {
      add_value(item, folder);
    }
  }
}

int64_t Axis::values_in_ranges() const {
  int64_t count = 0;
  for (const Range& range : ranges) count += range.count;
  return count;
}

void Axis::expand_ranges() {
  if (ranges.empty()) return;
  std::vector<std::string> all;
  all.reserve(values.size() + values_in_ranges());
  size_t next = 0;
  for (const Range& range : ranges) {
    while (next < range.position) all.push_back(values[next++]);
    for (int64_t i = 0; i < range.count; ++i)
      all.push_back(std::to_string(range.first + i * range.step));
  }
  while (next < values.size()) all.push_back(values[next++]);
  values = std::move(all);
  ranges.clear();
}

const Axis* find_axis(const Axes& axes, const Field* field) {
  const auto found = std::ranges::find(axes, field, &Axis::field);
  return found == axes.end() ? nullptr : &*found;
}

Axis& axis_for(Axes& axes, const Field* field) {
  const auto place = std::ranges::lower_bound(axes, field, {}, &Axis::field);
  return place != axes.end() && place->field == field ? *place : *axes.insert(place, {field, {}});
}

Axes overlay(Axes under, const Axes& over) {
  for (const Axis& axis : over) {
    std::erase_if(under, [&](const Axis& other) { return displaces(*axis.field, *other.field); });
  }
  for (const Axis& axis : over) axis_for(under, axis.field) = axis;
  return under;
}

std::vector<std::string> fold_numbers(std::span<const int64_t> numbers) {
  std::vector<std::string> pieces;
  while (!numbers.empty()) {
    const auto run = [&](auto follows) {
      size_t length = 1;
      while (length < numbers.size() && follows(numbers[length - 1], numbers[length])) ++length;
      return length;
    };
    const int64_t step = numbers.size() > 1 ? numbers[1] - numbers[0] : 0;
    size_t length = run([&](int64_t a, int64_t b) { return b - a == step; });
    std::string stride = step == 1 ? "" : fmt::format(":{}", step);
    if (length < (step == 1 ? 3U : 5U)) {
      length = run([](int64_t a, int64_t b) { return b - a == a; });
      stride = ":x2";
      if (length < 5) length = 1;
    }
    pieces.push_back(length == 1
                         ? std::to_string(numbers[0])
                         : fmt::format("{}..{}{}", numbers[0], numbers[length - 1], stride));
    numbers = numbers.subspan(length);
  }
  return pieces;
}

}  // namespace pa::sweep
