#include "sweep/run/slurm.hpp"

#include <algorithm>
#include <filesystem>

#include "support/bytes.hpp"
#include "support/clock.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "sweep/run/launcher.hpp"
#include "sweep/run/progress_line.hpp"
#include "sweep/store/folder.hpp"

namespace pa::sweep {
namespace {

namespace fs = std::filesystem;

constexpr int64_t most_default_shards = 32;

struct SlurmJob {
  std::string id;
  std::string cluster;  ///< Empty for the local one. The same id is another job elsewhere.

  /// Runs a program of Slurm's on the job's cluster.
  ProcessResult ask(std::vector<std::string> argv) const {
    if (!cluster.empty()) argv.insert(argv.begin() + 1, "--clusters=" + cluster);
    return run_process(argv);
  }
};

/// Each task resumes its own folder, since Slurm requeues a task whose node fails.
std::string batch_script(const std::string& folder, int64_t shards,
                         const std::vector<std::string>& command,
                         const std::vector<std::string>& run_args) {
  std::string script = fmt::format(
      "#!/bin/sh\n"
      "# Written by pa-sweep: one task of the array runs one shard.\n"
      "shard={0}/shards/\"$SLURM_ARRAY_TASK_ID\"-of-{1}\n"
      "exec {2} {3} --shard \"$SLURM_ARRAY_TASK_ID\"/{1} --resume --out \"$shard\"",
      shell_quote(folder), shards, shell_quote(own_path()),
      join(texts_of(command, shell_quote), " "));
  for (const std::string& word : run_args) script += " " + shell_quote(word);
  return script + "\n";
}

SlurmJob submit(const std::string& folder, int64_t shards, const std::vector<std::string>& command,
                const SlurmOptions& options) {
  const std::string script = folder + "/shards/task.sh";
  write_file(script, batch_script(folder, shards, command, options.run_args));
  const std::string pattern = replaced(folder, "%", "%%");
  std::vector<std::string> argv{"sbatch",
                                "--parsable",
                                "--job-name=pa-sweep",
                                fmt::format("--array=1-{}", shards),
                                "--open-mode=append",
                                fmt::format("--output={}/shards/%a-of-{}.log", pattern, shards)};
  argv.insert(argv.end(), options.sbatch_args.begin(), options.sbatch_args.end());
  argv.push_back(script);
  const ProcessResult answer = run_process(argv);
  const auto words = split(answer.out, ";\n");  // "JOB" or "JOB;CLUSTER".
  if (answer.exit_code != 0 || words.empty())
    throw ToolError("sbatch failed: {}", trim(answer.err));
  return {words[0], words.size() > 1 ? words[1] : ""};
}

/// The tasks that are waiting or running. Nothing when the controller does not answer.
std::optional<size_t> tasks_left(const SlurmJob& job) {
  const ProcessResult answer =
      job.ask({"squeue", "--noheader", "--array", "--format=%i", "--jobs=" + job.id});
  if (answer.exit_code == 0) {
    const auto is_task = [](const std::string& line) { return !line.starts_with("CLUSTER:"); };
    return std::ranges::count_if(split(answer.out, "\n"), is_task);
  }
  const bool forgotten = answer.err.find("Invalid job id") != std::string::npos;
  return forgotten ? std::optional<size_t>(0) : std::nullopt;
}

/// `sbatch --wait` would do, but it looks up to half a minute late and cannot cancel.
void wait_for(Pool& pool, const SlurmJob& job, int64_t shards) {
  constexpr double longest_silence = 900;
  const double started = steady_seconds();
  double silence = 0;  // Not by the clock, which goes on while this process is stopped.
  for (auto shown = static_cast<size_t>(shards); shown > 0;) {
    const double pause = std::clamp((steady_seconds() - started) / 20, 0.5, 30.0);
    pool.wait(pause);
    const auto left = tasks_left(job);
    silence = left ? 0 : silence + pause;
    if (silence > longest_silence) {
      throw ToolError("squeue has stopped answering; job {} may still be running", job.id);
    }
    if (left && std::exchange(shown, *left) != *left) {
      log::info("{} of {} ended after {}", shards - static_cast<int64_t>(*left),
                count_of(shards, "shard"), duration_text(steady_seconds() - started));
    }
  }
}

}  // namespace

void run_on_slurm(const SlurmWork& work, const SlurmOptions& options) {
  const std::string folder = fs::absolute(work.folder);
  const auto merge_shards = [&] {
    for (const auto& entry : fs::directory_iterator(folder + "/shards")) {
      if (fs::exists(entry.path().string() + stored::run_info)) work.merge(entry.path());
    }
  };
  fs::create_directories(folder + "/shards");
  merge_shards();  // An earlier job may have gone on after its sweep was killed.
  if (work.unfinished() == 0) return;

  const int64_t shards = options.shards > 0 ? std::min(options.shards, work.items)
                                            : std::min(ceil_div(work.items, work.items_per_shard),
                                                       most_default_shards);
  Pool pool;  // For its care of signals.
  const SlurmJob job = submit(folder, shards, work.command, options);
  log::info("submitted job {}{} with {}", job.id, job.cluster.empty() ? "" : " to " + job.cluster,
            count_of(shards, "shard"));
  try {
    wait_for(pool, job, shards);
  } catch (const Interrupted&) {
    job.ask({"scancel", job.id});
    merge_shards();
    throw;
  }
  merge_shards();
  if (work.unfinished() > 0) log::warning("some results are missing; see {}/shards/*.log", folder);
}

}  // namespace pa::sweep
