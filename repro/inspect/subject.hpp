#pragma once

#include "repro/family/catalog.hpp"
#include "repro/source/source.hpp"

namespace pa {

/// What `--inspect` and `--draft` look at: the case's file, narrowed by `--arch` and `--symbol`.
class InspectedFile {
 public:
  /// Throws ToolError when either flag leaves nothing.
  explicit InspectedFile(Case c);
  InspectedFile(const InspectedFile&) = delete;
  InspectedFile& operator=(const InspectedFile&) = delete;

  const KernelFile& file() const { return file_; }
  bool is_narrowed() const { return !symbol_.empty(); }
  /// With `--symbol`, those that have such a kernel.
  const std::vector<const Binary*>& binaries() const { return binaries_; }
  KernelRefs kernels_in(const Binary& binary) const;

 private:
  KernelFile file_;
  std::string symbol_;
  std::vector<const Binary*> binaries_;
  KernelRefs named_;
};

}  // namespace pa
