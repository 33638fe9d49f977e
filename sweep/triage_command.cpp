// `pa-sweep triage`.
#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "sweep/command.hpp"
#include "sweep/terminal.hpp"
#include "sweep/triage/triage.hpp"

namespace pa::sweep {

int triage_command(const Arguments& arguments) {
  const Case failing = case_option(arguments);
  const int64_t trials = trials_option(arguments, 3);
  const auto launcher = repro_launcher(launch_options(arguments));
  Scheduler scheduler(*launcher, resources_option(arguments));
  const Triage found = triage(scheduler, failing, trials);
  print(arguments.has("json") ? json_line(found.json()) + "\n" : as_markdown(found.document()));
  return exit_code::ok;
}

}  // namespace pa::sweep
