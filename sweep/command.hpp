// The command line of pa-sweep, and the entry point of each of its commands.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/command_line.hpp"

namespace pa {

struct Case;

/// Drives parsing, the help, the manual's reference and shell completion.
Command sweep_command();

namespace sweep {

struct LaunchOptions;
struct Resources;

/// Each returns the exit code, and throws UsageError, ToolError or Interrupted.
int audit_command(const Arguments& arguments, const std::vector<std::string>& words);
int run_command(const Arguments& arguments, const std::vector<std::string>& words);
int report_command(const Arguments& arguments);
int diff_command(const Arguments& arguments);
int triage_command(const Arguments& arguments);
int bisect_command(const Arguments& arguments);

/// The value of a numeric option, or `otherwise` when it was not given. Throws UsageError.
int64_t count_option(const Arguments& arguments, std::string_view name, int64_t otherwise,
                     int64_t least, int64_t most);
/// The one case that the flags give, with absolute paths, so that its command runs anywhere.
Case case_option(const Arguments& arguments);
LaunchOptions launch_options(const Arguments& arguments);
Resources resources_option(const Arguments& arguments);
int64_t trials_option(const Arguments& arguments, int64_t otherwise);

}  // namespace sweep
}  // namespace pa
