#include "repro/family/description.hpp"

#include <algorithm>
#include <array>

#include "repro/attention/tensor_table.hpp"
#include "repro/binary/signature.hpp"
#include "support/regex.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr auto scalar_types = std::to_array<ScalarType>({{"i8", 1, false, true},
                                                         {"u8", 1, false, false},
                                                         {"i16", 2, false, true},
                                                         {"u16", 2, false, false},
                                                         {"i32", 4, false, true},
                                                         {"u32", 4, false, false},
                                                         {"i64", 8, false, true},
                                                         {"u64", 8, false, false},
                                                         {"f32", 4, true, true},
                                                         {"f64", 8, true, true}});

void collect_tensors(const Argument& argument, std::vector<std::string>& names) {
  if (argument.kind == Argument::Kind::tensor && !argument.value) names.push_back(argument.tensor);
  if (argument.kind == Argument::Kind::scalar) {
    for (const std::string& name : argument.value->names()) {
      if (name.ends_with(".value")) names.push_back(name.substr(0, name.find('.')));
    }
  }
  for (const Argument& member : argument.members) collect_tensors(member, names);
}

/// By the type that a C++ signature gives.
bool fits_parameter(const Argument& argument, const KernelArgument& declared) {
  if (argument.kind == Argument::Kind::scalar)
    return declared.type == replaced(std::string(argument.type.name), "f", "fp");
  if (argument.kind != Argument::Kind::tensor) return true;
  if (argument.value || argument.tensor == "null") return declared.is_pointer();
  static const auto indices = tensor_names(AttentionTensor::Kind::indices);
  const bool is_index = std::ranges::count(indices, argument.tensor) > 0;
  return declared.is_pointer() && is_index == (declared.type == "*i32");
}

bool matches_name(const std::string& pattern, const KernelInfo& kernel) {
  return regex_matches(pattern, kernel.symbol) ||
         (kernel.is_mangled() && regex_matches(pattern, kernel.name));
}

}  // namespace

const ScalarType* find_scalar_type(std::string_view name) {
  const auto* type = std::ranges::find(scalar_types, name, &ScalarType::name);
  return type == scalar_types.end() ? nullptr : type;
}

bool is_template(const std::string& symbol) { return symbol.find('{') != std::string::npos; }

std::string stem_of(const std::string& symbol) { return symbol.substr(0, symbol.find('{')); }

std::vector<std::string> LaunchDescription::tensors() const {
  std::vector<std::string> names;
  for (const Argument& argument : by_position) collect_tensors(argument, names);
  for (const auto& [label, argument] : by_name) collect_tensors(argument, names);
  for (const auto& [offset, argument] : by_offset) collect_tensors(argument, names);
  return names;
}

bool LaunchDescription::may_run(const KernelInfo& kernel) const {
  const std::string stem = stem_of(symbol);
  if (!kernel.is_mangled())
    return is_template(symbol) ? kernel.symbol.starts_with(stem) : kernel.symbol == symbol;
  return kernel.symbol.find(stem) != std::string::npos ||
         compact(kernel.name).find(compact(stem)) != std::string::npos;
}

std::vector<std::string> LaunchDescription::unknown_arguments(const KernelInfo& kernel) const {
  std::vector<std::string> names;
  if (by_name.empty()) return names;
  for (const KernelArgument& argument : kernel.arguments) {
    if (!argument.name.empty() && !argument.is_hidden() && !by_name.contains(argument.name))
      names.push_back(argument.name);
  }
  return names;
}

bool LaunchDescription::fits_signature(const KernelInfo& kernel) const {
  if (!by_name.empty()) return kernel.names_arguments() && unknown_arguments(kernel).empty();
  return kernel.passed_arguments() == std::ssize(by_position) &&
         std::equal(by_position.begin(), by_position.end(), kernel.arguments.begin(),
                    fits_parameter);
}

bool Description::matches(const KernelInfo& kernel) const {
  const auto has = [&](const std::string& wanted) { return kernel.has_argument(wanted); };
  if (!std::ranges::all_of(match_arguments, has) || !matches_name(match_symbol, kernel))
    return false;
  return !match_not_symbol || !matches_name(*match_not_symbol, kernel);
}

bool Description::is_opening(const LaunchDescription& launch) const {
  return &launch == &launches.front() || std::ranges::count(launch.tensors(), "Q") > 0;
}

bool Description::starts_with(const KernelInfo& kernel) const {
  return std::ranges::any_of(launches, [&](const LaunchDescription& launch) {
    return (launch.symbol.empty() || launch.may_run(kernel)) && is_opening(launch);
  });
}

bool Description::knows_signature(const KernelInfo& kernel) const {
  return std::ranges::any_of(launches, [&](const LaunchDescription& launch) {
    return launch.may_run(kernel) && launch.fits_signature(kernel) && is_opening(launch);
  });
}

bool Description::launches_later(const KernelInfo& kernel) const {
  const auto names_it = [&](const LaunchDescription& launch) {
    return !stem_of(launch.symbol).empty() && launch.may_run(kernel);
  };
  const auto opens_with_it = [&](const LaunchDescription& it) {
    return names_it(it) && is_opening(it);
  };
  return std::ranges::any_of(launches, names_it) && std::ranges::none_of(launches, opens_with_it);
}

std::vector<std::string> Description::names_behind(const Expression& expression) const {
  std::vector<std::string> names = expression.names();
  for (size_t i = 0; i < names.size(); ++i) {
    const auto let = lets.find(names[i]);
    if (let == lets.end()) continue;
    for (const std::string& each : let->second.names()) {
      if (std::ranges::count(names, each) == 0) names.push_back(each);
    }
  }
  return names;
}

std::vector<std::string> Description::tensors() const {
  std::vector<std::string> names;
  for (const LaunchDescription& launch : launches)
    std::ranges::copy(launch.tensors(), std::back_inserter(names));
  for (const Scratch& each : scratch) {
    names.insert(names.end(), each.pointers.begin(), each.pointers.end());
  }
  return names;
}

}  // namespace pa
