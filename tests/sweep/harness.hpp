// Runs the real pa-sweep in a scratch folder.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <sys/types.h>

#include "support/process.hpp"
#include "tests/common/temp_dir.hpp"

namespace pa::test {

using Words = std::vector<std::string>;

inline const std::string source_dir = PA_SOURCE_DIR;
inline const std::string build_dir = PA_BUILD_DIR;
inline const std::string pa_sweep = build_dir + "/bin/pa-sweep";
inline const std::string pa_repro = build_dir + "/bin/pa-repro";

/// A folder to run shell commands in, with pa-sweep and pa-repro on PATH.
class Scratch : public TempDir {
 public:
  /// In the output, the folder's own path reads "DIR".
  ProcessResult sh(const std::string& command) const;
  /// The output of a command that must exit with `exit_code`.
  std::string out(const std::string& command, int exit_code = 0) const;
  /// The message of a command that must be refused as bad input.
  std::string refusal(const std::string& command) const;
  /// Starts a command, which replaces its shell, in a process group of its own.
  pid_t start(const std::string& command) const;

  void script(const std::string& name, const std::string& body) const;
  std::string read(const std::string& name) const;
  bool has(const std::string& name) const;
  /// For each record in a file, the values at these JSON pointers with spaces between; sorted.
  Words records(const std::string& name, const Words& pointers) const;
};

/// The value at a JSON pointer: a string as it is, anything else as JSON, "-" when there is none.
std::string json_at(const std::string& json, const std::string& pointer);

/// Waits for a child. The exit code, or 128 + the signal.
int finish(pid_t pid);
bool is_running(pid_t pid);
/// False when half a minute passes first.
bool eventually(const std::function<bool()>& condition);

testing::AssertionResult contains(const std::string& text, const std::string& part);

}  // namespace pa::test
