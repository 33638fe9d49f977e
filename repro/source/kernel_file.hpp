// One file of a source, read: a binary for each target that it has.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "repro/binary/binary.hpp"
#include "repro/case/identity.hpp"

namespace pa {

struct KernelFile {
  /// Without a symbol or a chip. A bundled kernel has no file, and so no hash here.
  KernelIdentity identity;
  std::vector<Binary> binaries;
  /// What a table of its source says of it, as "COLUMN=VALUE COLUMN=VALUE ". Empty when none does.
  std::string listing;
  /// The source of the host code that launches it, where that decides what its arguments mean.
  std::string launcher;
  bool is_bundled = false;
  bool is_endless = false;  ///< It can take a GPU down with it, so only sim may run it.

  std::vector<Target> targets() const;
  /// Throws Unloadable when the file has no code for `arch`.
  const Binary& binary_for(const std::string& arch) const;
  /// What a record says of it on that chip.
  KernelIdentity identity_on(const std::string& arch) const;
};

/// `path` is on disk when `commit` is empty. Throws ToolError when `content` is no binary.
KernelFile read_kernel_file(const std::string& path, std::string_view content,
                            const std::string& commit = "");

/// True for the endings that compilers give GPU binaries.
bool is_named_as_binary(const std::string& path);

}  // namespace pa
