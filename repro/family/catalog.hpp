// The kernels that a file has for one chip, and how they are looked up by name.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "repro/binary/binary.hpp"
#include "repro/case/spelling.hpp"

namespace pa {

struct KernelRef {
  const Binary* binary = nullptr;
  const KernelInfo* info = nullptr;
};

using KernelRefs = std::vector<KernelRef>;

class Catalog {
 public:
  explicit Catalog(std::vector<const Binary*> binaries) : binaries_(std::move(binaries)) {}

  const std::vector<const Binary*>& binaries() const { return binaries_; }
  /// False when the format hides them.
  bool lists_kernels() const;

  /// Those whose symbol is wanted. A binary that has none is not read any further.
  KernelRefs with_symbol(const std::function<bool(const std::string&)>& is_wanted) const;
  /// Those whose name, mangled or not, has `part` in it.
  KernelRefs containing(const std::string& part) const;
  /// What `--symbol` means: the kernels of that name, or else those that contain it.
  KernelRefs named(const std::string& typed) const;

  /// Throws ToolError, and says what there is.
  [[noreturn]] void refuse_missing(const std::string& wanted) const;

 private:
  std::vector<const Binary*> binaries_;
  mutable std::map<std::string, std::string> compact_names_;  ///< By symbol.
};

/// "a.so#2" lies in "a.so", in "a.so#2" and in "#2", but "a.so#21" only in the first.
bool lies_in(const Binary& binary, const SymbolAndPlace& asked);

/// The one kernel that `found`, which is not empty, comes to: copies of it count as one. Throws
/// ToolError when they differ.
KernelRef only_kernel(const KernelRefs& found);

/// What `--symbol` takes for this kernel and the other instances of it in its file.
std::string symbol_and_place(const KernelRef& kernel);

/// The first few, for a message. Instances are told apart only where all are of one template.
std::string some_names(const KernelRefs& kernels);

}  // namespace pa
