// One file of a source, read: its binaries, for each target that it has. A wheel or a folder counts
// as one file too.
#pragma once

#include <string>
#include <vector>

#include "repro/binary/binary.hpp"
#include "repro/case/identity.hpp"
#include "repro/device/chip.hpp"

namespace pa {

struct KernelFile {
  /// Without a symbol or a chip. A bundled kernel and a container on disk have no hash here.
  KernelIdentity identity;
  std::vector<Binary> binaries;
  /// What a table of its source says of it, as "COLUMN=VALUE COLUMN=VALUE ". Empty when none does.
  std::string listing;
  /// The source of the host code that launches it, where that decides what its arguments mean.
  std::string launcher;
  /// A host library, a wheel or a folder. It may be huge, so only the binaries in use are read.
  bool is_container = false;
  bool is_bundled = false;
  bool is_endless = false;  ///< It can take a GPU down with it, so only sim may run it.

  std::vector<Target> targets() const;
  /// Of each bundle, the binary that a runtime would take. Throws Unloadable when there is none.
  std::vector<const Binary*> binaries_for(const Chip& chip) const;
  /// What a record says of it on that chip, before a kernel is chosen.
  KernelIdentity identity_on(const std::string& arch) const;
};

/// `path` is on disk when `commit` is empty. Throws ToolError when `content` is no binary.
KernelFile read_kernel_file(const std::string& path, const SharedBytes& content,
                            const std::string& commit = "");

/// That of the one image, or else of the list of their hashes.
std::string sha256_of(const std::vector<const Binary*>& binaries);

/// True for the endings that compilers give GPU binaries.
bool is_named_as_binary(const std::string& path);

}  // namespace pa
