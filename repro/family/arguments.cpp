#include "repro/family/arguments.hpp"

#include <algorithm>
#include <cmath>

#include "support/demangle.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

constexpr uint32_t pointer_bytes = 8;

uint32_t alignment_of(const Argument& argument) {
  if (argument.kind != Argument::Kind::structure)
    return argument.kind == Argument::Kind::scalar ? argument.type.bytes : pointer_bytes;
  uint32_t alignment = 1;
  for (const Argument& member : argument.members)
    alignment = std::max(alignment, alignment_of(member));
  return alignment;
}

template <class T>
Bytes bytes_from(T value, size_t size = sizeof(T)) {
  const auto all = std::as_bytes(std::span(&value, 1));
  return {all.begin(), all.begin() + static_cast<ptrdiff_t>(size)};
}

Slot scalar_slot(const Argument& argument, const Scope& scope) {
  const Expression& expression = *argument.value;
  const ScalarType& type = argument.type;
  Slot slot;
  std::string shown;
  bool fits = true;
  if (type.is_float) {
    const double value = expression.real(scope);
    fits = type.bytes == 8 || std::abs(value) <= 0x1.fffffep127;
    slot.bytes =
        type.bytes == 8 || !fits ? bytes_from(value) : bytes_from(static_cast<float>(value));
    shown = fmt::format("{:.9g}", value);
  } else {
    const int64_t value = expression.integer(scope);
    const int64_t high = value >> std::min(8 * type.bytes - (type.is_signed ? 1 : 0), 63U);
    fits = high == 0 || (high == -1 && type.is_signed);
    slot.bytes = bytes_from(value, type.bytes);
    shown = std::to_string(value);
  }
  if (!fits)
    throw UsageError("{}: {} is {}, which overflows {}", argument.origin, expression.text(), shown,
                     type.name);
  slot.text = fmt::format("{} {}{}", type.name, shown,
                          shown == expression.text() ? "" : "  (" + expression.text() + ")");
  return slot;
}

class Packer {
 public:
  explicit Packer(const Scope& scope) : scope_(scope) {}

  /// Returns the argument's size. A struct is laid out as C does it.
  uint32_t add(const Argument& argument, uint32_t offset, const std::string& label) {
    if (argument.kind == Argument::Kind::structure) {
      uint32_t size = 0;
      for (size_t i = 0; i < argument.members.size(); ++i) {
        size = round_up(size, alignment_of(argument.members[i]));
        size += add(argument.members[i], offset + size, fmt::format("{}.{}", label, i));
      }
      return round_up(size, alignment_of(argument));
    }
    if (argument.kind == Argument::Kind::zeros)
      throw UsageError("{}: \"zeros\" needs a binary with metadata", argument.origin);
    Slot slot = argument.kind == Argument::Kind::scalar
                    ? scalar_slot(argument, scope_)
                    : Slot{.tensor = argument.tensor_in(scope_), .bytes = Bytes(pointer_bytes)};
    slot.offset = offset;
    slot.label = label;
    layout.slots.push_back(std::move(slot));
    return static_cast<uint32_t>(layout.slots.back().bytes.size());
  }

  void add_declared(const Argument& argument, const KernelArgument& declared,
                    const std::string& label) {
    if (argument.kind == Argument::Kind::zeros) return;
    const auto refuse = [&](std::string_view in_binary, std::string_view in_description) {
      throw UsageError("{}: argument {} is {} in the binary, and {} here", argument.origin, label,
                       in_binary, in_description);
    };
    if (declared.is_pointer() && argument.kind != Argument::Kind::tensor)
      refuse("a pointer", "a value");
    if (declared.kind == "by_value" && argument.kind == Argument::Kind::tensor &&
        declared.size != pointer_bytes) {
      refuse("a value", "a pointer");
    }
    const uint32_t size = add(argument, declared.offset, label);
    if (size != declared.size) refuse(count_of(declared.size, "byte"), count_of(size, "byte"));
  }

  ArgumentLayout layout;

 private:
  const Scope& scope_;
};

/// Triton takes a number's type from the Python value that it was first called with.
Argument as_compiled(Argument argument, const KernelArgument& declared, const Scope& scope) {
  const ScalarType* type = find_scalar_type(replaced(declared.type, "fp", "f"));
  if (argument.kind != Argument::Kind::scalar || type == nullptr) return argument;
  if (argument.type.is_float && !type->is_float)
    argument.value.emplace(fmt::format("{:.0f}", argument.value->real(scope)), argument.origin);
  argument.type = *type;
  return argument;
}

/// With no metadata to go by, the arguments lie as the members of a C struct do.
ArgumentLayout as_struct(const LaunchDescription& launch, const Scope& scope) {
  if (!launch.by_name.empty())
    throw UsageError("{}: the binary names no arguments; give args as a list", launch.origin);
  Packer packer(scope);
  uint32_t& size = packer.layout.size;
  for (size_t i = 0; i < launch.by_position.size(); ++i) {
    size = round_up(size, alignment_of(launch.by_position[i]));
    size += packer.add(launch.by_position[i], size, std::to_string(i));
  }
  return std::move(packer.layout);
}

/// As a launcher with a fixed struct does it: the binary takes as much of the struct as it
/// declares.
ArgumentLayout at_offsets(const LaunchDescription& launch, const KernelInfo& kernel,
                          const Scope& scope) {
  Packer packer(scope);
  uint32_t end = 0;
  for (const auto& [offset, argument] : launch.by_offset) {
    if (offset < end) throw UsageError("{}: it overlaps the argument before it", argument.origin);
    end = offset + packer.add(argument, offset, fmt::format("{:#x}", offset));
  }
  ArgumentLayout& layout = packer.layout;
  layout.size = kernel.lists_arguments ? kernel.argument_bytes : end;
  std::erase_if(layout.slots,
                [&](const Slot& slot) { return slot.offset + slot.bytes.size() > layout.size; });
  for (const KernelArgument& declared : kernel.arguments) {
    if (declared.is_pointer() &&
        std::ranges::count(layout.slots, declared.offset, &Slot::offset) == 0) {
      throw UsageError("{}: {} takes a pointer at {:#x}, which args lacks", launch.origin,
                       short_name(kernel.symbol), declared.offset);
    }
  }
  return std::move(layout);
}

}  // namespace

ArgumentLayout lay_out_arguments(const LaunchDescription& launch, const KernelInfo& kernel,
                                 const Scope& scope) {
  if (!launch.by_offset.empty()) return at_offsets(launch, kernel, scope);
  if (!kernel.lists_arguments) return as_struct(launch, scope);

  Packer packer(scope);
  const auto& listed = launch.by_position;
  auto declared = kernel.arguments;
  std::erase_if(declared, [](const KernelArgument& each) { return each.is_hidden(); });
  // Triton's own arguments stay null, so a list may have them or not.
  if (listed.size() != declared.size())
    std::erase_if(declared, [](const KernelArgument& each) { return each.is_appended; });
  if (launch.by_name.empty() && listed.size() != declared.size()) {
    throw UsageError("{}: {} takes {}, and args has {}", launch.origin, short_name(kernel.symbol),
                     count_of(std::ssize(declared), "argument"), listed.size());
  }
  for (size_t i = 0; i < declared.size(); ++i) {
    const std::string& name = declared[i].name;
    const std::string label = name.empty() ? std::to_string(i) : name;
    if (launch.by_name.empty()) {
      packer.add_declared(listed[i], declared[i], label);
    } else if (name.empty()) {
      throw UsageError("{}: the binary does not name argument {}; give args as a list",
                       launch.origin, i);
    } else if (const auto found = launch.by_name.find(name); found != launch.by_name.end()) {
      packer.add_declared(
          kernel.triton ? as_compiled(found->second, declared[i], scope) : found->second,
          declared[i], label);
    } else {
      throw UsageError("{}: {} takes an argument '{}', which args lacks", launch.origin,
                       short_name(kernel.symbol), name);
    }
  }
  packer.layout.size = kernel.argument_bytes;
  return std::move(packer.layout);
}

}  // namespace pa
