#include "repro/intake/exact_line.hpp"

#include "repro/case/fields.hpp"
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

/// Throws UsageError when there is none.
std::string quantity_that_takes(const std::string& name, const std::string& value) {
  if (plain_name(name) == "gqa" || plain_name(name) == "total-qo") {
    parse_integer(value);
    return plain_name(name);
  }
  const Field& named = field(name);
  Case scratch;
  named.set(scratch, value);
  return named.name;
}

}  // namespace

std::optional<Statements> exact_statements_in(std::string_view line) {
  Statements all;
  for (const auto& [name, value] : assignments_in(trim(line))) {
    if (plain_name(name) == "iter") continue;
    try {
      const std::string quantity = quantity_that_takes(name, value);
      // Python's seq_lens=[90, 200] is two lengths, and no pair.
      if (name != "seq-lens" && quantity == "seq-lens" && regex_matches("^\\[[^[(:]*$", value))
        return std::nullopt;
      std::erase_if(all.found, [&](const Statement& it) { return it.quantity == quantity; });
      all.found.push_back({quantity, {value}, fmt::format("{}={}", name, value)});
    } catch (const UsageError&) {
      return std::nullopt;
    }
  }
  if (all.found.empty()) return std::nullopt;
  return all;
}

}  // namespace pa
