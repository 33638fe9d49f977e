#include "sweep/folder_options.hpp"

#include <filesystem>

#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "sweep/command.hpp"
#include "sweep/store/folder.hpp"

namespace pa::sweep {

namespace fs = std::filesystem;

void check_folder_flags(const Arguments& arguments) {
  for (const auto& [flag, needs] :
       {std::pair("resume", "out"), {"shards", "slurm"}, {"sbatch-arg", "slurm"}}) {
    if (arguments.has(flag) && !arguments.has(needs))
      throw UsageError("--{} needs --{}", flag, needs);
  }
  if (arguments.last("out") == "") throw UsageError("--out needs a value");
  if (arguments.has("slurm") && arguments.has("shard")) {
    throw UsageError("--slurm runs every shard; give their number with --shards N");
  }
  if (arguments.has("slurm") && !arguments.has("list") && !find_program("sbatch")) {
    throw UsageError("--slurm needs sbatch, which is not on PATH");
  }
}

Shard shard_from(const Arguments& arguments) {
  if (const auto typed = arguments.last("shard")) return Shard::parse(*typed);
  const std::string earlier = arguments.last("out").value_or("") + stored::run_info;
  return arguments.has("resume") && fs::exists(earlier) ? read_run_info(earlier).shard : Shard();
}

std::string folder_from(const Arguments& arguments, const RunInfo& info) {
  if (const auto typed = arguments.last("out")) return *typed;
  std::string stamp = info.started;
  std::erase(stamp, ':');
  std::string path = "results/" + stamp;
  for (int i = 2; fs::exists(path); ++i) path = fmt::format("results/{}-{}", stamp, i);
  return path;
}

SlurmOptions slurm_options(const Arguments& arguments) {
  SlurmOptions options{count_option(arguments, "shards", 0, 1, most_cells),
                       arguments.all("sbatch-arg"), launch_options(arguments).flags};
  for (const std::string name : {"jobs", "threads", "cell-timeout"}) {
    if (const auto value = arguments.last(name))
      options.run_args.push_back("--" + name + "=" + *value);
  }
  if (arguments.has("no-positive-controls"))
    options.run_args.emplace_back("--no-positive-controls");
  return options;
}

const Format& format_from(const Arguments& arguments) {
  return format_named(arguments.has("json") ? "json" : arguments.last("format").value_or("text"));
}

RunInfo describe_run(const std::vector<std::string>& words, Shard shard) {
  RunInfo info = describe_machine();
  info.command = "pa-sweep " + join(texts_of(words, shell_quote), " ");
  info.shard = shard;
  return info;
}

void refuse_bad_case(const Case& c, const Launcher& launcher) {
  Job job = launcher.job(c, 1);
  if (c.abi.empty() && c.load.empty() && c.guard.empty()) return;
  job.argv.emplace_back("--dry-run");
  const Exit exit = Pool().run(job);
  if (exit.how != Exit::How::exited || exit.code != exit_code::usage) return;
  constexpr std::string_view lead = "error: ";
  const size_t at = exit.log.find(lead);
  throw UsageError("{}", trim(exit.log.substr(at == std::string::npos ? 0 : at + lead.size())));
}

void say_how_to_resume(const Arguments& arguments, const std::string& unfinished,
                       const std::string& folder) {
  log::info("{} not finished; to go on: pa-sweep {} --resume --out {}{}", unfinished,
            arguments.subcommand, shell_quote(folder),
            arguments.has("slurm") ? " --slurm, with your flags for Slurm" : "");
}

}  // namespace pa::sweep
