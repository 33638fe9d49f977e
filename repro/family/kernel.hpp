// A kernel is data: a binary, and the description of how to launch it.
#pragma once

#include "repro/binary/binary.hpp"
#include "repro/family/description.hpp"

namespace pa {

/// The built-in description whose `[match]` fits `kernel`, or null.
const Description* family_of(const KernelInfo& kernel);

/// The kernel called `name`, or else those with `name` in their symbol.
std::vector<const KernelInfo*> kernels_named(const Binary& binary, const std::string& name);

/// The one of `found`, which were looked up as `wanted`. Throws ToolError for none or several.
const KernelInfo& only_kernel(const Binary& binary, const std::vector<const KernelInfo*>& found,
                              const std::string& wanted);

class Kernel {
 public:
  /// Takes the description from `--abi`, else the built-in one that matches. Throws ToolError when
  /// there is none, or when the binary has several kernels and nothing says which.
  Kernel(Binary binary, const Case& c);

  const Binary& binary() const { return binary_; }
  const Description& description() const { return description_; }
  /// That of the first launch. It may still hold `{expressions}`.
  const std::string& symbol() const { return symbol_; }

  /// The kernel that a launch runs for the case in `scope`.
  KernelInfo for_launch(const LaunchDescription& launch, const Scope& scope) const;
  bool has_argument(std::string_view name) const;

 private:
  void choose_description(const Case& c);
  /// The kernels that a description's `symbol` can mean.
  std::vector<const KernelInfo*> described_as(const std::string& name) const;

  Binary binary_;
  Description description_;
  std::string symbol_;
};

}  // namespace pa
