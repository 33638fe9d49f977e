#include <csignal>

#include <nlohmann/json.hpp>
#include <sys/resource.h>
#include <unistd.h>

#include "repro/case/command.hpp"
#include "repro/command.hpp"
#include "repro/inspect/draft.hpp"
#include "repro/inspect/overview.hpp"
#include "repro/inspect/report.hpp"
#include "repro/inspect/subject.hpp"
#include "repro/intake/intake.hpp"
#include "repro/run/replay.hpp"
#include "repro/run/runner.hpp"
#include "repro/run/supervisor.hpp"
#include "repro/source/bundled.hpp"
#include "repro/terminal.hpp"
#include "support/log.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

/// Holds back a record that is to be replayed, and passes the rest on.
class ReplayGate : public RunListener {
 public:
  ReplayGate(Terminal& terminal, bool holds_all) : terminal_(terminal), holds_all_(holds_all) {}

  void call_starts(const Record& record, std::span<const Extent> tensors,
                   std::optional<double> timeout) override {
    terminal_.call_starts(record, tensors, timeout);
  }

  void finished(const Record& record) override {
    if (holds_all_ || needs_replay(record)) {
      held = record;
    } else {
      terminal_.finished(record);
    }
  }

  std::optional<Record> held;

 private:
  Terminal& terminal_;
  bool holds_all_;
};

void run_supervised(const Case& c, const WorkerTask& work, RunOptions options, Terminal& terminal) {
  ReplayGate first(terminal, false);
  supervise(c, work, first);
  if (!first.held) return;
  options.judges_in_turn = true;
  terminal.finished(replayed(*first.held, [&](const Case& part) {
    ReplayGate again(terminal, true);
    supervise(
        part, [&](RunListener& listener) { listener.finished(run_case(part, options, listener)); },
        again);
    return again.held.value();
  }));
}

int inspect(const Case& c, const Arguments& arguments, Terminal& terminal) {
  try {
    const InspectedFile subject(c);
    if (arguments.has("draft")) return print_out(draft_description(subject));
    if (arguments.has("json")) return print_out(json_line(inspection(subject)) + "\n");
    return print_out(needs_overview(subject) ? overview_text(subject)
                                             : inspection_text(inspection(subject)));
  } catch (const Unsupported& error) {
    terminal.finished({.verdict = Verdict::skip, .reason = error.what(), .c = c});
  } catch (const ToolError& error) {
    terminal.finished({.verdict = Verdict::error, .reason = error.what(), .c = c});
    // A draft is usually sent to a file, where nobody would see the verdict.
    if (arguments.has("draft") && !is_terminal(stdout)) log::write(log::Level::error, error.what());
  }
  return terminal.status();
}

/// ROCm decides by the same limit whether to write a gpucore file.
void set_core_limit(bool wanted) {
  rlimit limit{};
  checked("getrlimit", [&] { return getrlimit(RLIMIT_CORE, &limit); });
  limit.rlim_cur = wanted ? limit.rlim_max : 0;
  checked("setrlimit", [&] { return setrlimit(RLIMIT_CORE, &limit); });
}

RunOptions options_from(const Arguments& arguments) {
  const int64_t threads = parse_integer(arguments.last("threads").value_or("0"));
  if (threads < 0 || threads > 1024)
    throw UsageError("--threads: {} is outside 0 to 1,024", threads);
  if (arguments.has("hold") && !arguments.has("dry-run"))
    throw UsageError("--hold needs --dry-run");
  return {.threads = static_cast<int>(threads),
          .dry_run = arguments.has("dry-run"),
          .coverage = arguments.has("coverage"),
          .explains = !arguments.has("no-explain"),
          .host_inputs = arguments.has("host-inputs")};
}

int repro_main(const std::vector<std::string>& words) {
  const auto arguments = parse_command_line(repro_command(), words);
  if (!arguments) return exit_code::ok;
  log::configure("pa-repro", arguments->has("verbose"));
  if (arguments->has("list-kernels")) return print_out(join(bundled_names(), "\n") + "\n");
  Terminal terminal(arguments->has("json"));
  const Case c = case_from(with_intake(*arguments, Purpose::one_case));
  if (arguments->has("inspect") || arguments->has("draft")) return inspect(c, *arguments, terminal);

  const RunOptions options = options_from(*arguments);
  const WorkerTask work = [&](RunListener& listener) {
    listener.finished(run_case(c, options, listener));
    for (std::string ignored; arguments->has("hold") && read_some(STDIN_FILENO, ignored);)
      ignored.clear();
  };
  set_core_limit(arguments->has("core-dumps"));
  if (arguments->has("in-process")) {
    work(terminal);
  } else {
    run_supervised(c, work, options, terminal);
  }
  return terminal.status();
}

}  // namespace
}  // namespace pa

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    pa::occupy_standard_streams();
    pa::log::configure("pa-repro", false);
    return pa::repro_main({argv + 1, argv + argc});
  } catch (const pa::UsageError& error) {
    pa::log::write(pa::log::Level::error, error.what());
    return pa::exit_code::usage;
  } catch (const std::exception& error) {
    pa::log::write(pa::log::Level::error, error.what());
    return pa::exit_code::undecided;
  }
}
