#include "repro/intake/exact_line.hpp"

#include <algorithm>

#include "repro/case/fields.hpp"
#include "repro/intake/tokens.hpp"
#include "support/errors.hpp"
#include "support/numbers.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

using Assignments = std::vector<std::pair<std::string, std::string>>;

/// The pairs of `a=1, b = 2 c=[3, 4]`. A value runs up to the next name.
Assignments assignments_in(std::string_view line) {
  if (line.starts_with('[') && line.find('=') == std::string_view::npos)
    return {{"seq-lens", std::string(line)}};
  constexpr std::string_view gaps = " \t\r\n,;";
  Assignments pairs;
  for (size_t equals = line.find('=');; equals = line.find('=')) {
    std::string_view before = trim(line.substr(0, equals));
    std::string_view name;
    if (equals != std::string_view::npos) {
      name = before.substr(before.find_last_of(gaps) + 1);
      before.remove_suffix(name.size());
    }
    before = before.substr(0, before.find_last_not_of(gaps) + 1);
    // AITER's scripts print "CRASH at iter=2  bs=128 ...: MESSAGE", or start with "ALL OK".
    if (!pairs.empty()) {
      pairs.back().second = before.substr(0, before.find(": "));
    } else if (!before.empty() && before != "CRASH at" && !before.starts_with("ALL OK")) {
      return {};
    }
    if (equals == std::string_view::npos) return pairs;
    pairs.emplace_back(name, "");
    line.remove_prefix(equals + 1);
  }
}

/// Empty for a name that is no field, nor one of those that AITER's scripts print.
std::string quantity_named(const std::string& name) {
  if (is_among(plain_name(name), "gqa total-qo iter")) return plain_name(name);
  const Field* named = find_field(name);
  return named == nullptr ? "" : named->name;
}

/// True when other programs have that name too, perhaps with other values.
bool is_common_name(const std::string& name) {
  const Token word = tokens_of(name).front();
  return std::ranges::any_of(name_spellings(),
                             [&](const NameSpelling& row) { return row.has_name(word.key); });
}

/// Throws UsageError for a bad value that can have been meant for nothing else.
bool takes_value(const std::string& name, const std::string& value) {
  // Python's seq_lens=[90, 200] is two lengths, and no pair.
  if (name != "seq-lens" && quantity_named(name) == "seq-lens" &&
      regex_matches("^\\[[^[(:]*$", value))
    return false;
  const bool is_count = find_field(name) != nullptr && field(name).kind() == Field::Kind::integer;
  if (is_count && std::ranges::count(tokens_of(value), ",", &Token::key) > 0)
    return false;  // 64,128
  try {
    Case scratch;
    if (const Field* named = find_field(name)) {
      named->set(scratch, value);
    } else {
      parse_integer(value);
    }
    return true;
  } catch (const UsageError&) {
    if (is_common_name(name) || value.find(' ') != std::string::npos) return false;
    throw;
  }
}

}  // namespace

std::optional<Statements> exact_statements_in(std::string_view line) {
  const Assignments pairs = assignments_in(trim(line));
  const auto is_unknown = [](const auto& pair) { return quantity_named(pair.first).empty(); };
  if (pairs.empty() || std::ranges::any_of(pairs, is_unknown)) return std::nullopt;
  Statements all;
  for (const auto& [name, value] : pairs) {
    const std::string quantity = quantity_named(name);
    if (quantity == "iter") continue;
    if (!takes_value(name, value)) return std::nullopt;
    const auto earlier = std::ranges::find(all.found, quantity, &Statement::quantity);
    if (earlier != all.found.end()) {
      all.passed_over.push_back(earlier->typed);
      all.found.erase(earlier);
    }
    all.found.push_back({quantity, {value}, fmt::format("{}={}", name, value)});
  }
  return all;
}

}  // namespace pa
