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

/// Null for a name other than i8 to i64, u8 to u64, f32 and f64.
const ScalarType* find_scalar_type(std::string_view name);

struct Argument {
  enum class Kind { tensor, scalar, zeros, structure };

  Kind kind = Kind::zeros;
  std::string origin;
  std::string tensor;  ///< "null" for a null pointer.
  ScalarType type{};
  std::optional<Expression> value;  ///< Of a scalar; or the name of a tensor that varies by case.
  std::vector<Argument> members;

  /// The name of the tensor that it points to in a call.
  std::string tensor_in(const Scope& scope) const {
    return value ? to_text(value->value(scope)) : tensor;
  }
};

/// A `tl.constexpr` of a Triton kernel.
struct Constant {
  std::string name;
  std::optional<Expression> needed;   ///< The value that a case needs. Without it, any will do.
  std::vector<std::string> patterns;  ///< Where the cache's IR shows it.
  std::optional<int64_t> otherwise;   ///< Its value when the IR has none of those.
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
  std::vector<std::string> optional_arguments;  ///< Names that only some versions have.
  std::vector<Constant> constants;

  std::vector<std::string> tensors() const;
  /// True when `symbol` can come to that kernel's name.
  bool may_run(const KernelInfo& kernel) const;
  /// The named arguments of `kernel` that this lacks, if it goes by name.
  std::vector<std::string> unknown_arguments(const KernelInfo& kernel) const;
  /// True when it has an argument of the right kind for each one of the kernel's.
  bool fits_signature(const KernelInfo& kernel) const;
};

bool is_template(const std::string& symbol);
/// The text before the first `{expression}`.
std::string stem_of(const std::string& symbol);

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
  bool is_built_in = false;
  std::string versions;  ///< Those of its project that it was run against.
  std::string match_symbol;
  std::optional<std::string> match_not_symbol;
  std::vector<std::string> match_arguments;
  int64_t alignment = 16;
  std::optional<Expression> kv_tile;   ///< The KV tokens that the kernel takes in one step.
  std::optional<Expression> computes;  ///< Holds for the sequences that it computes.
  std::optional<Expression> error_limit;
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
  /// True for a launch that a call can start with: the first, and any other that takes Q.
  bool is_opening(const LaunchDescription& launch) const;
  /// True for a kernel that such a launch may run.
  bool starts_with(const KernelInfo& kernel) const;
  /// The same, and the launch also fits the kernel's signature.
  bool knows_signature(const KernelInfo& kernel) const;
  /// True for a kernel that only follows another, as a merge does.
  bool launches_later(const KernelInfo& kernel) const;
  /// The names that `expression` reads, and those that their `[let]` entries do.
  std::vector<std::string> names_behind(const Expression& expression) const;
  /// The tensors that its launches take in every case.
  std::vector<std::string> tensors() const;
};

/// Throws UsageError with the file's name and the line.
Description parse_description(std::string_view text, const std::string& file);

}  // namespace pa
