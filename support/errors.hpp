// The ways to stop without a finding. A fault in the kernel is never an exception: it is a Record.
#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace pa {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The user's flags or files are wrong. Exit 2, with a message that names the cause.
class UsageError : public Error {
  using Error::Error;
};

/// The tool cannot tell whether the kernel is sound. The verdict is ERROR.
class ToolError : public Error {
  using Error::Error;
};

/// A chip cannot load the binary. One case gets ERROR, and to an audit it is a finding.
class Unloadable : public ToolError {
  using ToolError::ToolError;
};

/// The kernel does not support the case. The verdict is SKIP.
class Unsupported : public Error {
  using Error::Error;
};

namespace exit_code {
constexpr int ok = 0;
constexpr int finding = 1;
constexpr int usage = 2;
constexpr int undecided = 125;  ///< `git bisect run` skips a commit on this one.
}  // namespace exit_code

}  // namespace pa
