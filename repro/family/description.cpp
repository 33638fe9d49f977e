#include "repro/family/description.hpp"

#include <algorithm>

#include "support/regex.hpp"

namespace pa {
namespace {

void collect_tensors(const Argument& argument, std::vector<std::string>& names) {
  if (argument.kind == Argument::Kind::tensor && !argument.value) names.push_back(argument.tensor);
  for (const Argument& member : argument.members) collect_tensors(member, names);
}

}  // namespace

bool Description::matches(const KernelInfo& kernel) const {
  const auto has = [&](const std::string& wanted) {
    return std::ranges::count(kernel.arguments, wanted, &KernelArgument::name) > 0;
  };
  if (match_not_symbol && regex_search(*match_not_symbol, kernel.symbol)) return false;
  return std::ranges::all_of(match_arguments, has) &&
         regex_search(match_symbol, kernel.symbol).has_value();
}

std::vector<std::string> Description::unknown_arguments(const KernelInfo& kernel) const {
  const auto& known = launches.front().by_name;
  std::vector<std::string> names;
  if (known.empty()) return names;
  for (const KernelArgument& argument : kernel.arguments) {
    if (!argument.name.empty() && !argument.is_hidden() && !known.contains(argument.name))
      names.push_back(argument.name);
  }
  return names;
}

std::vector<std::string> Description::tensors() const {
  std::vector<std::string> names;
  for (const LaunchDescription& launch : launches) {
    for (const Argument& argument : launch.by_position) collect_tensors(argument, names);
    for (const auto& [label, argument] : launch.by_name) collect_tensors(argument, names);
    for (const auto& [offset, argument] : launch.by_offset) collect_tensors(argument, names);
  }
  for (const Scratch& each : scratch) {
    names.insert(names.end(), each.pointers.begin(), each.pointers.end());
  }
  return names;
}

}  // namespace pa
