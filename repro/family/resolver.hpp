// Joins a source to the families: which kernel runs which calls of a case on one chip, and whether
// it takes them. It starts no process but git, opens no device and allocates no tensor.
#pragma once

#include <map>
#include <optional>

#include "repro/family/resolve.hpp"
#include "repro/source/source.hpp"

namespace pa {

class Resolver {
 public:
  /// For the cases that name the same source, `--abi`, `--symbol` and `--constants` as `c`.
  Resolver(const Case& c, Source& source, Chip chip)
      : source_(source),
        chip_(std::move(chip)),
        abi_(c.abi),
        choice_{.symbol = c.symbol, .constants = c.constants} {}

  const Chip& chip() const { return chip_; }

  /// Throws ToolError when the file has no kernel to run here, and UsageError for a bad `--abi`.
  const Kernel& kernel_in(const KernelFile& file);
  /// The kernel of call 0.
  const Kernel& first_kernel(const Case& c);

  /// Of the text of `--abi`, once a kernel has been asked for.
  const std::string& description_sha256() const { return description_sha256_; }

  /// Resolves the case and plans every call of it. Throws Unsupported for the first call that no
  /// kernel takes.
  Problem resolve_all(const Case& c);

 private:
  Source& source_;
  Chip chip_;
  std::string abi_;
  KernelChoice choice_;
  std::optional<Description> own_description_;
  std::string description_sha256_;
  std::map<const KernelFile*, Kernel> kernels_;
};

}  // namespace pa
