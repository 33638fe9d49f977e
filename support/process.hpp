// Runs a helper program, such as git, to its end.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pa {

struct ProcessResult {
  int exit_code = 0;  ///< 128 + the signal when one ended it, as a shell reports it.
  std::string out;
  std::string err;
};

/// The path of a program, looked up on PATH unless the name has a slash.
std::optional<std::string> find_program(const std::string& name);

/// Runs `argv` with no shell and `input` on its standard input. Throws ToolError if it cannot
/// start.
ProcessResult run_process(std::vector<std::string> argv, std::string_view input = {});

}  // namespace pa
