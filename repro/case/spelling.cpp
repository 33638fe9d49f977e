#include "repro/case/spelling.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr int64_t largest_length = INT32_MAX;

std::string comparable(std::string_view text) {
  std::string word = lower(trim(text));
  if (word.starts_with("torch.")) word.erase(0, 6);
  std::ranges::replace(word, '-', '_');
  std::ranges::replace(word, ' ', '_');
  return word;
}

std::optional<size_t> find_choice(std::string_view text, std::span<const Spelling> choices) {
  for (size_t i = 0; i < choices.size(); ++i) {
    if (choices[i].name == text) return i;
  }
  const std::string word = comparable(text);
  for (size_t i = 0; i < choices.size(); ++i) {
    if (comparable(choices[i].name) == word ||
        std::ranges::count(split(choices[i].others, " "), word) > 0) {
      return i;
    }
  }
  return std::nullopt;
}

int64_t parse_length(std::string_view text) {
  const int64_t length = parse_integer(text);
  if (length < 0 || length > largest_length) {
    throw UsageError("'{}' is outside 0 to {}", text, with_commas(largest_length));
  }
  return length;
}

/// Groups of `width` lengths, typed as `a:b,c:d` or as `(a, b), (c, d)`.
std::vector<std::vector<int64_t>> parse_tuples(std::string_view text, size_t width,
                                               std::string_view form) {
  const bool colons = text.find(':') != std::string_view::npos;
  std::vector<std::vector<int64_t>> tuples;
  if (!colons && parse_list(text).empty()) return tuples;
  for (const std::string& group : split(text, colons ? ",; []\"'" : "()[]")) {
    std::vector<int64_t> tuple;
    for (const std::string& number : split(group, colons ? ":" : ",;")) {
      tuple.push_back(parse_length(number));
    }
    if (tuple.empty()) continue;
    if (tuple.size() != width) throw UsageError("'{}' is not of the form {}", group, form);
    tuples.push_back(std::move(tuple));
  }
  return tuples;
}

}  // namespace

bool parse_yes_no(std::string_view text) {
  constexpr std::array<Spelling, 2> words{{{"no", "n false off 0"}, {"yes", "y true on 1"}}};
  return parse_choice(text, words) == 1;
}

std::string parse_arch(std::string_view text) {
  constexpr std::array<Spelling, 4> chips{{{"gfx90a", "mi210 mi250 mi250x"},
                                           {"gfx942", "mi300 mi300a mi300x mi308x mi325 mi325x"},
                                           {"gfx950", "mi350 mi350x mi355 mi355x"},
                                           {"sm_90", "sm90 sm_90a sm90a h100 h200 gh200"}}};
  std::string word = comparable(text.substr(0, text.find(':')));
  if (const auto chip = find_choice(word, chips)) return std::string(chips.at(*chip).name);
  if (word.empty() || word == "auto") return "";
  const bool numbered = word.size() > 4 && word[3] >= '1' && word[3] <= '9' &&
                        word.find_first_not_of("0123456789abcdef", 3) == std::string::npos;
  if (numbered && (word.starts_with("gfx") || word.starts_with("sm_"))) return word;
  throw UsageError("'{}' is not a chip such as gfx942, gfx950, MI300X or sm_90", text);
}

std::vector<SeqLen> parse_seq_lens(std::string_view text) {
  std::vector<SeqLen> sequences;
  for (const auto& pair : parse_tuples(text, 2, "Q:KV")) sequences.push_back({pair[0], pair[1]});
  return sequences;
}

std::vector<Shape> parse_shapes(std::string_view text) {
  std::vector<Shape> shapes;
  for (const auto& triple : parse_tuples(text, 3, "BS:CTX:QLEN")) {
    if (triple[0] < 1 || triple[0] > 1 << 20) throw UsageError("a batch has 1 to 2^20 sequences");
    shapes.push_back({triple[0], triple[1], triple[2]});
  }
  return shapes;
}

PageIds parse_page_ids(std::string_view text) {
  const auto items = parse_list(text);
  if (items.empty() || items[0][0] > '9') return {parse_enum<PageIds::Mode>(text), {}};
  PageIds pages{PageIds::Mode::listed, {}};
  for (const std::string& item : items) pages.ids.push_back(parse_length(item));
  return pages;
}

DeviceChoice parse_device(std::string_view text) {
  const size_t colon = text.find(':');
  DeviceChoice device{parse_enum_or_auto<DeviceKind>(text.substr(0, colon)), std::nullopt};
  if (colon == std::string_view::npos) return device;
  if (!device.is_gpu()) {
    throw UsageError("'{}': only hip and cuda take a number", text);
  }
  device.index = static_cast<int>(parse_length(text.substr(colon + 1)));
  return device;
}

std::vector<std::string> parse_list(std::string_view text) {
  auto items = split(text, ",; []()\"'");
  if (items.size() == 1 && lower(items[0]) == "none") items.clear();
  return items;
}

std::vector<std::string> names_of(std::span<const Spelling> choices) {
  return texts_of(choices, [](const Spelling& choice) { return std::string(choice.name); });
}

size_t parse_choice(std::string_view text, std::span<const Spelling> choices) {
  if (const auto found = find_choice(text, choices)) return *found;
  const std::vector<std::string> names = names_of(choices);
  throw UsageError("'{}' is not one of {}{}", text, join(names, ", "), suggestion(text, names));
}

std::set<size_t> parse_subset(std::string_view text, std::span<const Spelling> choices) {
  std::set<size_t> chosen;
  if (lower(trim(text)) == "all") {
    for (size_t i = 0; i < choices.size(); ++i) chosen.insert(i);
  } else {
    for (const std::string& item : parse_list(text)) chosen.insert(parse_choice(item, choices));
  }
  return chosen;
}

std::vector<Spelling> with_auto(std::span<const Spelling> choices) {
  std::vector<Spelling> all{{"auto"}};
  all.insert(all.end(), choices.begin(), choices.end());
  return all;
}

SymbolAndPlace split_symbol(const std::string& typed) {
  const size_t mark = typed.find('@');
  const std::string place = mark == std::string::npos ? "" : typed.substr(mark + 1);
  return {typed.substr(0, mark), place, place.substr(std::min(place.find('#'), place.size()))};
}

std::string to_text(const DeviceChoice& device) {
  return name_or(device.kind, "auto") + (device.index ? fmt::format(":{}", *device.index) : "");
}

}  // namespace pa
