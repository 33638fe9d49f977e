#include "repro/family/specialisation.hpp"

#include <algorithm>
#include <cmath>

#include "repro/attention/tensor_table.hpp"
#include "support/bytes.hpp"

namespace pa {
namespace {

/// Null when the description has none for it.
const Argument* argument_for(const LaunchDescription& launch, const KernelInfo& kernel,
                             size_t index) {
  if (index < launch.by_position.size()) return &launch.by_position[index];
  const auto found = launch.by_name.find(kernel.arguments[index].name);
  return found == launch.by_name.end() ? nullptr : &found->second;
}

/// As KernelArgument has it.
std::string pointer_type_of(Element type) {
  if (type == Element::int8) return "*i8";
  if (type == Element::int32) return "*i32";
  return type == Element::int64 ? "*i64" : "*" + std::string(element_name(type));
}

class MisfitFinder {
 public:
  MisfitFinder(const Description& description, const KernelInfo& kernel, const CallFacts& call)
      : description_(description), kernel_(kernel), call_(call) {}

  /// For an argument that the build takes.
  std::optional<Refusal> in_passed(const Argument& argument, const KernelArgument& declared) const {
    if (argument.kind == Argument::Kind::tensor) return in_tensor(argument, declared);
    if (argument.kind != Argument::Kind::scalar || !declared.type.starts_with('i'))
      return std::nullopt;
    const double value = argument.value->real(call_.scope);
    const std::string text = to_text(argument.value->value(call_.scope));
    if (std::fmod(value, static_cast<double>(declared.multiple_of)) != 0) {
      return refusal(fmt::format("{} in multiples of {}, not {}", label_of(declared),
                                 declared.multiple_of, text),
                     names_in(argument), {declared.multiple_of});
    }
    if (declared.size == 4 && std::abs(value) > INT32_MAX)
      return refusal(fmt::format("a 32-bit {}, not {}", label_of(declared), text),
                     names_in(argument));
    return std::nullopt;
  }

  /// For one that it lacks, since Triton made it a constant.
  std::optional<Refusal> in_dropped(const std::string& name, const Argument& argument) const {
    if (argument.kind == Argument::Kind::tensor &&
        call_.tensors.contains(argument.tensor_in(call_.scope)))
      return refusal(name + " = None", names_in(argument));
    if (argument.kind == Argument::Kind::scalar && argument.value->real(call_.scope) != 1)
      return refusal(name + " = 1", names_in(argument), {1});
    return std::nullopt;
  }

 private:
  std::optional<Refusal> in_tensor(const Argument& argument, const KernelArgument& declared) const {
    const std::string name = argument.tensor_in(call_.scope);
    const auto found = call_.tensors.find(name);
    if (found == call_.tensors.end()) {
      // A user may know that the pointer is not used. The built-in descriptions pass what callers
      // do.
      if (!description_.is_built_in) return std::nullopt;
      return refusal(fmt::format("calls that have {}", label_of(declared)), names_in(argument));
    }
    const TensorSpec& spec = found->second;
    const bool has_set_type = std::ranges::count(tensor_names(), name) > 0 &&
                              std::ranges::count(call_.problem.int64, name) == 0;
    const bool is_bytes = declared.type == "*i8" && size_of(spec.type) == 1;
    if (has_set_type && declared.type.starts_with('*') && !is_bytes &&
        declared.type != pointer_type_of(spec.type)) {
      return refusal(
          fmt::format("{} in {}, not {}", name, declared.type.substr(1), element_name(spec.type)),
          {is_cache(name) ? "kv_dtype" : "dtype"});
    }
    const auto bytes = static_cast<uint64_t>(spec.shape[0] * spec.strides[0] * size_of(spec.type));
    if (declared.has_32_bit_offsets && bytes >= 2 * GiB)
      return refusal(fmt::format("a {} of less than 2 GiB", name), {"num_blocks"});
    return std::nullopt;
  }

  static std::string label_of(const KernelArgument& declared) {
    return declared.name.empty() ? fmt::format("the argument at offset {}", declared.offset)
                                 : declared.name;
  }

  /// What decides its value, or whether the case has that tensor.
  std::vector<std::string> names_in(const Argument& argument) const {
    if (argument.value) return description_.names_behind(*argument.value);
    if (argument.tensor.ends_with("_scale")) return {"kv_dtype"};
    return {argument.tensor == "alibi_slopes" ? "alibi" : argument.tensor};
  }

  Refusal refusal(const std::string& what, std::vector<std::string> names,
                  std::vector<int64_t> numbers = {}) const {
    return {fmt::format("{} was compiled for {}", kernel_.name, what), std::move(names),
            std::move(numbers)};
  }

  const Description& description_;
  const KernelInfo& kernel_;
  const CallFacts& call_;
};

}  // namespace

std::optional<Refusal> find_misfit(const Description& description, const LaunchDescription& launch,
                                   const KernelInfo& kernel, const CallFacts& call) {
  if (!kernel.triton) return std::nullopt;
  const MisfitFinder finder(description, kernel, call);
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Argument* argument = argument_for(launch, kernel, i);
    if (argument == nullptr || kernel.arguments[i].is_appended) continue;
    if (auto misfit = finder.in_passed(*argument, kernel.arguments[i])) return misfit;
  }
  if (!kernel.names_arguments()) return std::nullopt;
  for (const auto& [name, argument] : launch.by_name) {
    if (kernel.has_argument(name) || std::ranges::count(launch.optional_arguments, name) > 0)
      continue;
    if (auto misfit = finder.in_dropped(name, argument)) return misfit;
  }
  return std::nullopt;
}

int64_t assumptions_of(const KernelInfo& kernel) {
  if (!kernel.triton) return 0;
  int64_t count = 0;
  for (const KernelArgument& each : kernel.arguments) {
    // One that became a constant is worth more than both promises.
    count += (each.multiple_of > 1 ? 1 : 0) + (each.has_32_bit_offsets ? 1 : 0) - 3;
  }
  return count;
}

int64_t table_multiple_of(const LaunchDescription& launch, const KernelInfo& kernel) {
  int64_t multiple = 1;
  for (size_t i = 0; i < kernel.arguments.size() && kernel.triton; ++i) {
    const Argument* argument = argument_for(launch, kernel, i);
    if (argument == nullptr || argument->kind != Argument::Kind::scalar) continue;
    const std::string& text = argument->value->text();
    if (text == "table_width" || text == "block_table.stride0")
      multiple = std::max(multiple, kernel.arguments[i].multiple_of);
  }
  return multiple;
}

Scope with_constants_in(const Scope& scope, const std::map<std::string, int64_t>& constants) {
  return [&](const std::string& name) {
    const auto found = constants.find(name);
    return found == constants.end() ? scope(name) : std::optional<Value>(found->second);
  };
}

}  // namespace pa
