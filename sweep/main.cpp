#include <algorithm>
#include <csignal>

#include "repro/intake/intake.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/posix.hpp"
#include "sweep/command.hpp"
#include "sweep/escape.hpp"
#include "sweep/run/pool.hpp"

namespace {

using namespace pa;
using namespace pa::sweep;

int dispatch(const std::vector<std::string>& words) {
  const auto arguments = parse_command_line(sweep_command(), words);
  if (!arguments) return exit_code::ok;
  log::configure("pa-sweep", arguments->has("verbose"));
  const std::string& name = arguments->subcommand;
  if (name == "audit") return audit_command(with_intake(*arguments, Purpose::audit), words);
  if (name == "run") return run_command(with_intake(*arguments, Purpose::sweep), words);
  if (name == "report") return report_command(*arguments);
  if (name == "diff") return diff_command(*arguments);
  if (name == "triage") return triage_command(with_intake(*arguments, Purpose::one_case));
  return bisect_command(with_intake(*arguments, Purpose::one_case));
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe and a file-size limit become errors of the write that meets them. Children would
  // inherit SIG_IGN, and do not inherit a handler.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  try {
    occupy_standard_streams();
    log::configure("pa-sweep", false);
    return dispatch({argv + 1, argv + argc});
  } catch (const Interrupted& stop) {
    // Dying of the signal tells a calling script to stop as well.
    std::signal(stop.signal, SIG_DFL);
    std::raise(stop.signal);
    return 128 + stop.signal;
  } catch (const UsageError& error) {
    log::write(log::Level::error, printable(error.what()));
    return exit_code::usage;
  } catch (const std::exception& error) {
    log::write(log::Level::error, printable(error.what()));
    return exit_code::undecided;
  }
}
