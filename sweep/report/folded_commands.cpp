#include "sweep/report/folded_commands.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "support/text.hpp"
#include "sweep/matrix/axis.hpp"

namespace pa::sweep {
namespace {

/// Fewer are easier to read, and to copy, in full.
constexpr size_t fewest_to_fold = 3;

struct Difference {
  std::string flag;
  int64_t number = 0;
};

/// What `other` has, if it differs from `first` in a flag's number and in nothing else.
std::optional<Difference> only_difference(const std::string& first, const std::string& other) {
  const std::vector<std::string> ours = split(first, " ");
  const std::vector<std::string> theirs = split(other, " ");
  const auto [our_word, their_word] = std::ranges::mismatch(ours, theirs);
  if (our_word == ours.begin() || our_word == ours.end() || their_word == theirs.end() ||
      !std::equal(our_word + 1, ours.end(), their_word + 1, theirs.end())) {
    return std::nullopt;
  }
  Difference difference{.flag = *(their_word - 1)};
  const char* const end = their_word->data() + their_word->size();
  const auto read = std::from_chars(their_word->data(), end, difference.number);
  if (!difference.flag.starts_with("--") || read.ec != std::errc() || read.ptr != end)
    return std::nullopt;
  return difference;
}

}  // namespace

FoldedCommands fold_first(std::span<const std::string> commands) {
  const std::string& first = commands.front();
  std::string flag;
  std::vector<int64_t> numbers;
  for (const std::string& other : commands.subspan(1)) {
    const std::optional<Difference> difference = only_difference(first, other);
    if (!difference || (!flag.empty() && difference->flag != flag)) break;
    flag = difference->flag;
    numbers.push_back(difference->number);
  }
  if (numbers.size() < fewest_to_fold) return {1, first + "\n"};
  std::ranges::sort(numbers);
  return {1 + numbers.size(), fmt::format("{}\n# and the same with {} {}\n", first, flag,
                                          prose_list(fold_numbers(numbers)))};
}

}  // namespace pa::sweep
