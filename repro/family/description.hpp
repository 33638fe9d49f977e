// How to launch a family of binaries, as data. docs/descriptions.md gives the file format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "repro/binary/kernel_info.hpp"
#include "repro/family/expression.hpp"
#include "repro/family/supports.hpp"

namespace pa {

struct ScalarType {
  std::string_view name;
  uint32_t bytes;
  bool is_float;
  bool is_signed;
};

struct Argument {
  enum class Kind { tensor, scalar, zeros, structure };

  Kind kind = Kind::zeros;
  std::string origin;
  std::string tensor;  ///< "null" for a null pointer.
  ScalarType type{};
  std::optional<Expression> value;  ///< Of a scalar; or the name of a tensor that varies by case.
  std::vector<Argument> members;
};

struct LaunchDescription {
  std::string origin;
  std::optional<Expression> when;
  std::string symbol;  ///< Empty for the kernel that was chosen.
  std::vector<Expression> grid;
  std::vector<Expression> block;
  std::optional<Expression> shared;
  std::vector<Argument> by_position;
  std::map<std::string, Argument> by_name;
  std::map<uint32_t, Argument> by_offset;
};

/// A tensor of the kernel's own: a workspace, a constant, or a table of pointers.
struct Scratch {
  std::string name;
  std::optional<Expression> when;
  std::string dtype;
  std::vector<Expression> shape;
  std::optional<Expression> fill;  ///< Without it, the kernel must not rely on the content.
  std::vector<std::string> pointers;
};

struct HostStep;

struct StepDescription {
  const HostStep* step = nullptr;
  std::map<std::string, Expression> settings;
};

struct Description {
  std::string name;
  std::string match_symbol;
  std::optional<std::string> match_not_symbol;
  std::vector<std::string> match_arguments;
  int64_t alignment = 16;
  std::optional<Expression> kv_tile;  ///< The KV tokens that the kernel takes in one step.
  std::vector<std::string> int64_tensors;
  std::vector<StepDescription> steps;
  Supports supports;
  std::vector<Variant> variants;
  std::map<std::string, Expression> lets;
  std::vector<Scratch> scratch;
  std::vector<LaunchDescription> launches;
  std::vector<std::string> known_tensors;  ///< Every name that an argument may have.

  /// True when `[match]` says that this description is for `kernel`.
  bool matches(const KernelInfo& kernel) const;
  /// The named arguments of `kernel` that its first launch, if that goes by name, does not have.
  std::vector<std::string> unknown_arguments(const KernelInfo& kernel) const;
  /// The tensors that its launches take in every case.
  std::vector<std::string> tensors() const;
};

/// Throws UsageError with the file's name and the line.
Description parse_description(std::string_view text, const std::string& file);

}  // namespace pa
