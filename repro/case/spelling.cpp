#include "repro/case/spelling.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr int64_t largest_length = INT32_MAX;

template <class Number, class... Base>
std::optional<Number> whole_text_as(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// True for `1,234` and `12,345,678`, with `mark` between the groups.
bool has_thousands(std::string_view text, char mark) {
  const size_t first = text.find(mark);
  if (first == 0 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool wants_mark = i >= first && (i - first) % 4 == 0;
    if (wants_mark ? text[i] != mark : (text[i] < '0' || text[i] > '9')) return false;
  }
  return true;
}

/// Nothing stands for a result that is not a whole number in range.
std::optional<int64_t> exact(long double value) {
  if (!(std::abs(value) < 0x1p63L) || value != std::floor(value)) return std::nullopt;
  return static_cast<int64_t>(value);
}

std::optional<int64_t> read_power(std::string_view base, std::string_view rest) {
  const size_t sign = std::min(rest.find_first_of("+-"), rest.size());
  const auto number = whole_text_as<uint32_t>(base);
  const auto exponent = whole_text_as<uint8_t>(rest.substr(0, sign));
  const auto addend = sign == rest.size() ? 0U : whole_text_as<uint32_t>(rest.substr(sign + 1));
  if (!number || !exponent || !addend) return std::nullopt;
  long double value = 1;
  for (int i = 0; i < *exponent; ++i) value *= *number;
  return exact(sign < rest.size() && rest[sign] == '-' ? value - *addend : value + *addend);
}

std::optional<int64_t> read_integer(std::string_view text) {
  if (const auto plain = whole_text_as<int64_t>(text)) return plain;
  if (text.starts_with("0x")) return whole_text_as<int64_t>(text.substr(2), 16);
  for (const std::string_view power : {"**", "^"}) {
    if (const size_t at = text.find(power); at != std::string_view::npos) {
      return read_power(text.substr(0, at), text.substr(at + power.size()));
    }
  }
  double scale = 1;
  if (const size_t at = text.find_first_of("kmg"); at != std::string_view::npos) {
    const std::string_view rest = text.substr(at + 1);
    if (!rest.empty() && rest != "i" && rest != "b" && rest != "ib") return std::nullopt;
    scale = text[at] == 'k' ? 0x1p10 : (text[at] == 'm' ? 0x1p20 : 0x1p30);
    text = trim(text.substr(0, at));
  }
  const auto number = whole_text_as<double>(text);
  if (!number || std::abs(*number) > 0x1p53) return std::nullopt;
  return exact(static_cast<long double>(*number) * scale);
}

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

int64_t parse_integer(std::string_view text) {
  std::string digits = lower(trim(text));
  if (digits.starts_with('+')) digits.erase(0, 1);
  if (has_thousands(digits, '.')) {
    throw UsageError("'{}' could be a fraction or thousands; write it without the point", text);
  }
  for (const char mark : {',', ' ', '\''}) {
    if (has_thousands(digits, mark)) std::erase(digits, mark);
  }
  std::erase(digits, '_');
  if (const auto value = read_integer(digits)) return *value;
  throw UsageError("'{}' is not a whole number that fits in 63 bits", text);
}

double parse_real(std::string_view text) {
  std::string digits(trim(text));
  if (digits.starts_with('+')) digits.erase(0, 1);
  if (has_thousands(digits, ',')) {
    throw UsageError("'{}' could be a fraction or thousands; write it without the comma", text);
  }
  std::erase(digits, '_');
  std::ranges::replace(digits, ',', '.');
  const auto value = whole_text_as<double>(digits);
  if (!value || !std::isfinite(*value)) throw UsageError("'{}' is not a number", text);
  return *value;
}

bool parse_yes_no(std::string_view text) {
  constexpr std::array<Spelling, 2> words{{{"no", "n false off 0"}, {"yes", "y true on 1"}}};
  return parse_choice(text, words) == 1;
}

std::string parse_arch(std::string_view text) {
  constexpr std::array<Spelling, 4> chips{{{"gfx90a", "mi210 mi250 mi250x"},
                                           {"gfx942", "mi300 mi300a mi300x mi308x mi325 mi325x"},
                                           {"gfx950", "mi350 mi350x mi355 mi355x"},
                                           {"sm_90", "sm90 sm_90a sm90a h100 h200"}}};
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
  DeviceChoice device{parse_enum<DeviceChoice::Kind>(text.substr(0, colon)), std::nullopt};
  if (colon == std::string_view::npos) return device;
  if (device.kind != DeviceChoice::Kind::hip && device.kind != DeviceChoice::Kind::cuda) {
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

size_t parse_choice(std::string_view text, std::span<const Spelling> choices) {
  if (const auto found = find_choice(text, choices)) return *found;
  std::vector<std::string> names;
  for (const Spelling& choice : choices) names.emplace_back(choice.name);
  throw UsageError("'{}' is not one of {}{}", text, join(names, ", "), suggestion(text, names));
}

std::string to_text(const DeviceChoice& device) {
  return name_of(device.kind) + (device.index ? fmt::format(":{}", *device.index) : "");
}

}  // namespace pa
