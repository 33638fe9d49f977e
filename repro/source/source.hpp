// Where a case's binaries come from: pa-repro itself, a file, a git repository or AITER.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "repro/case/case.hpp"
#include "repro/source/kernel_file.hpp"

namespace pa {

/// It needs no device. It reads a file when that is first asked for, and keeps it. Each method
/// throws ToolError when a file cannot be read, or is no binary.
class Source {
 public:
  virtual ~Source() = default;

  /// The chips that it can serve.
  virtual std::vector<Target> targets() = 0;
  /// The file that every case gets on every chip, or null when there is a choice.
  virtual const KernelFile* only_file() { return nullptr; }
  /// What messages call its binaries.
  virtual std::string name() = 0;

  /// The case's calls in order, cut wherever another file may take over.
  virtual std::vector<CallRange> call_groups(const Case& c) const { return {c.all_calls()}; }
  /// The file that runs one of those groups. Throws Unsupported when there is none for it.
  virtual const KernelFile& file_for(const Case& c, CallRange calls, const std::string& arch) = 0;
  /// For a file that file_for() gave: why its own project never launches it, or "".
  virtual std::string why_unused(const KernelFile& /*file*/, const std::string& /*arch*/) {
    return "";
  }

  /// The files that the whole case runs, each once, in order of first use. A call whose file cannot
  /// be had ends the case, and so the list; only for call 0 is that thrown.
  std::vector<const KernelFile*> files_of(const Case& c, const std::string& arch);
};

/// The source that the case's `--kernel`, `--git` or `--aiter` names.
std::unique_ptr<Source> open_source(const Case& c);

/// The chip to simulate, or to assume with no device: `--arch`, else gfx950 or gfx942 if the source
/// serves it, else its first.
std::string likely_arch(const Case& c, Source& source);

}  // namespace pa
