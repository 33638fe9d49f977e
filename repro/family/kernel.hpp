// A kernel is data: a binary, and the description of how to launch it.
#pragma once

#include "repro/binary/binary.hpp"
#include "repro/family/description.hpp"
#include "repro/source/kernel_file.hpp"

namespace pa {

/// The kernel called `name`, or else those with `name` in their symbol.
std::vector<const KernelInfo*> kernels_named(const Binary& binary, const std::string& name);

/// The one of `found`, which were looked up as `wanted`. Throws ToolError for none or several.
const KernelInfo& only_kernel(const Binary& binary, const std::vector<const KernelInfo*>& found,
                              const std::string& wanted);

class Kernel {
 public:
  /// `own` is the description of `--abi`, or null for the built-in one that matches. Throws
  /// ToolError when there is none, or when the binary has several kernels and nothing says which.
  /// Keeps references to `binary` and `own`.
  Kernel(const Binary& binary, const KernelFile& file, const Description* own,
         const std::string& symbol);

  const Binary& binary() const { return binary_; }
  const Description& description() const { return description_; }
  bool has_built_in_description() const { return is_built_in_; }
  /// That of the first launch. It may still hold `{expressions}`.
  const std::string& symbol() const { return symbol_; }

  /// The description's, narrowed by the variants that match.
  const KernelLimits& limits() const { return limits_; }
  const Supports& supports() const { return limits_.supports; }
  /// The same, in phrases for people.
  std::vector<std::string> what_it_takes() const;
  /// The one that gives its verdict on sim, unless a case names another.
  sim::Schedule own_schedule() const { return supports().schedule.value_or(sim::Schedule::apart); }

  /// The value of a name that the binary alone decides, such as "has_argument(QTP)".
  std::optional<Value> fact(const std::string& name) const;
  /// The names that `expression` reads, and those that their `[let]` entries do.
  std::vector<std::string> names_behind(const Expression& expression) const;

  /// The kernel that a launch runs for the case in `scope`. Throws Refusal when the binary lacks
  /// the one that a template names.
  KernelInfo for_launch(const LaunchDescription& launch, const Scope& scope) const;

 private:
  std::string choose_symbol(const std::string& typed) const;
  /// The kernels that a description's `symbol` can mean.
  std::vector<const KernelInfo*> described_as(const std::string& name) const;

  const Binary& binary_;
  const Description& description_;
  std::string launcher_;
  bool is_built_in_;
  std::string symbol_;
  KernelLimits limits_;
};

}  // namespace pa
