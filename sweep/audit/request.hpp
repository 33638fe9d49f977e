// What an audit was asked to look at.
#pragma once

#include <string>
#include <vector>

#include "repro/case/case.hpp"
#include "support/command_line.hpp"

namespace pa::sweep::audit {

struct Request {
  /// The flags of a case that were given, but for `--kernel` and `--path`. Files are absolute, and
  /// a revision is a commit's id.
  Case pins;
  std::vector<std::string> kernels;   ///< Files, folders and bundled kernels.
  std::vector<std::string> patterns;  ///< Those of `--path`.
  std::string since;                  ///< A commit, a file or a folder.
  std::vector<std::string> gpus;      ///< What the cases are spread over, if there are several.

  /// The flags that ask for the same again, from any folder.
  std::vector<std::string> flags() const;
  std::string title() const;
};

/// True when the flags name binaries.
bool has_source(const Arguments& arguments);
/// Throws UsageError.
Request request_from(const Arguments& arguments);

}  // namespace pa::sweep::audit
