// `pa-sweep audit`.
#include <algorithm>
#include <filesystem>

#include "repro/case/command.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "sweep/audit/investigation.hpp"
#include "sweep/audit/report/formats.hpp"
#include "sweep/audit/session.hpp"
#include "sweep/command.hpp"
#include "sweep/escape.hpp"
#include "sweep/folder_options.hpp"
#include "sweep/terminal.hpp"

namespace pa::sweep {
namespace {

std::vector<std::string> audit_words(const std::vector<std::string>& flags) {
  std::vector<std::string> words{"audit"};
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

/// With `--resume` and no binaries named, what the folder's audit was asked.
audit::Request request_of(const Arguments& arguments) {
  if (audit::has_source(arguments) || !arguments.has("resume"))
    return audit::request_from(arguments);
  const std::string folder = *arguments.last("out");
  if (!audit::is_audit_folder(folder))
    throw UsageError("nothing to resume: {} holds no audit", folder);
  Arguments stored =
      *parse_command_line(sweep_command(), audit_words(audit::read_outline(folder).flags));
  stored.options.insert(stored.options.end(), arguments.options.begin(), arguments.options.end());
  return audit::request_from(stored);
}

void list_cases(const std::vector<audit::Subject>& subjects, Shard shard) {
  int64_t binaries = 0;
  int64_t cases = 0;
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (!audit::is_in_shard(i, shard) || !subjects[i].has_family) continue;
    try {
      for (const auto& [name, c] : audit::planned_cases(subjects[i])) {
        print(fmt::format("{}  # {}\n", case_command(c), name));
        ++cases;
      }
      ++binaries;
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      log::warning("{} has no cases: {}", one_line(subjects[i].path), one_line(error.what()));
    }
  }
  log::info("{} for {}", count_of(cases, "case"), audit::binaries_text(binaries));
}

}  // namespace

int audit_command(const Arguments& arguments, const std::vector<std::string>& words) {
  check_folder_flags(arguments);
  const Format& format = format_from(arguments);
  const Shard shard = shard_from(arguments);
  const SlurmOptions slurm = slurm_options(arguments);
  const LaunchOptions launch = launch_options(arguments);
  Resources resources = resources_option(arguments);
  const audit::Request request = request_of(arguments);
  resources.gpus = request.gpus;

  const audit::Inventory inventory = audit::take_inventory(request);
  const audit::Outline outline = audit::outline_of(request, inventory);
  if (arguments.has("list")) {
    list_cases(inventory.subjects, shard);
    return outline.has_matched() ? exit_code::ok : exit_code::undecided;
  }
  const auto known = std::ranges::find_if(inventory.subjects, &audit::Subject::has_family);
  if (known != inventory.subjects.end()) {
    Case first = known->now.source;
    first.fit = true;
    refuse_bad_case(first, *repro_launcher(launch));
  }

  const RunInfo info = describe_run(words, shard);
  const std::string folder = folder_from(arguments, info);
  audit::Session session(outline, folder, info, arguments.has("resume"));
  try {
    if (arguments.has("slurm")) {
      run_on_slurm({.folder = folder,
                    .command = audit_words(request.flags()),
                    .items = std::ssize(inventory.subjects),
                    .items_per_shard = binaries_per_shard,
                    .unfinished = [&] { return session.unfinished().size(); },
                    .merge = [&](const std::string& shard_folder) { session.merge(shard_folder); }},
                   slurm);
    } else {
      session.run(inventory.subjects, launch, resources, !arguments.has("no-positive-controls"));
    }
  } catch (const UsageError&) {
    throw;
  } catch (...) {
    say_how_to_resume(arguments, audit::binaries_text(std::ssize(session.unfinished())), folder);
    throw;
  }

  const audit::Assessment assessment(audit::load_audit({folder}, shard));
  audit::print_report(format.name, assessment);
  if (!arguments.has("out")) log::info("the results are in {}", folder);
  return assessment.exit_code();
}

}  // namespace pa::sweep
