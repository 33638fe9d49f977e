// `pa-sweep bisect`.

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "sweep/bisect/findings.hpp"
#include "sweep/command.hpp"
#include "sweep/terminal.hpp"

namespace pa::sweep {
namespace {

void check_flags(const Arguments& arguments, const Case& c) {
  const bool in_git = !c.aiter.empty() || !c.git.empty();
  if (arguments.has("binaries") == in_git || arguments.has("kernel")) {
    throw UsageError("give one of --aiter DIR, --git DIR --path FILE and --binaries FILE...");
  }
  if (in_git && !arguments.has("old")) throw UsageError("give the older end with --old REV");
  if (arguments.has("rev")) throw UsageError("bisect takes --old and --new, not --rev");
  if (!in_git && (arguments.has("old") || arguments.has("new"))) {
    throw UsageError("--old and --new are for a repository; --binaries are searched in order");
  }
}

}  // namespace

int bisect_command(const Arguments& arguments) {
  const BisectRequest request{.c = case_option(arguments),
                              .binaries = arguments.all("binaries"),
                              .old_rev = arguments.last("old").value_or(""),
                              .new_rev = arguments.last("new").value_or("HEAD"),
                              .all = arguments.has("all"),
                              .trials = trials_option(arguments, 1)};
  check_flags(arguments, request.c);
  const auto launcher = repro_launcher(launch_options(arguments));
  Scheduler scheduler(*launcher, resources_option(arguments));
  const Bisection found = bisect(request, scheduler);
  print(arguments.has("json") ? json_line(json_of(found)) + "\n"
                              : as_text(document_of(found), wants_colour()));
  return found.is_settled() ? exit_code::ok : exit_code::undecided;
}

}  // namespace pa::sweep
