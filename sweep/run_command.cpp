// `pa-sweep run`.
#include <algorithm>
#include <filesystem>
#include <set>

#include "support/errors.hpp"
#include "support/log.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"
#include "sweep/command.hpp"
#include "sweep/escape.hpp"
#include "sweep/folder_options.hpp"
#include "sweep/report/formats.hpp"
#include "sweep/run/exec.hpp"
#include "sweep/run/session.hpp"
#include "sweep/run/slurm.hpp"
#include "sweep/store/replaced_files.hpp"
#include "sweep/store/stored_matrix.hpp"
#include "sweep/terminal.hpp"

namespace pa::sweep {
namespace {

namespace fs = std::filesystem;

MatrixFile read_matrix_file(const std::string& path) {
  const std::string ending = lower(fs::path(path).extension().string());
  if (ending == ".toml") return read_toml_matrix(path);
  if (ending == ".csv" || ending == ".tsv" || ending == ".txt") return read_csv_matrix(path);
  if (path.find('=') != std::string::npos && !fs::exists(path)) {
    throw UsageError("'{}' is not a matrix file; give values as flags, such as --bs 1,2", path);
  }
  throw UsageError("{} is not a matrix: its name must end in .toml or .csv", path);
}

/// The matrix.json that an earlier run stored, when that is what was asked for.
std::optional<std::string> stored_matrix_path(const Arguments& arguments, bool has_own_work) {
  if (!arguments.operands.empty()) {
    const std::string& path = arguments.operands[0];
    return path.ends_with(".json") ? std::optional(path) : std::nullopt;
  }
  if (!arguments.has("resume") || has_own_work) return std::nullopt;
  std::string path = *arguments.last("out") + stored::matrix;
  if (!fs::exists(path)) throw UsageError("nothing to resume: there is no {}", path);
  return path;
}

Matrix matrix_from(const Arguments& arguments) {
  if (arguments.operands.size() > 1) {
    throw UsageError(
        "give one matrix, not '{}' and '{}'; the values of an axis take commas, not spaces",
        arguments.operands[0], arguments.operands[1]);
  }
  Axes flags;
  for (const auto& [name, value] : arguments.options) {
    if (const Field* given = find_field(name)) axis_for(flags, given).add_values(value, "");
  }
  Matrix matrix;
  if (const auto path = stored_matrix_path(arguments, !flags.empty() || arguments.has("exec"))) {
    if (!flags.empty()) throw UsageError("{} is complete: flags cannot change its axes", *path);
    matrix = read_stored_matrix(*path);
  } else {
    matrix =
        combine(arguments.operands.empty() ? MatrixFile() : read_matrix_file(arguments.operands[0]),
                flags, arguments.has("sample"));
  }
  matrix.title = arguments.last("title").value_or(matrix.title);
  matrix.exec = arguments.last("exec").value_or(matrix.exec);
  if (arguments.has("exec") && trim(matrix.exec).empty())
    throw UsageError("--exec needs a command");
  matrix.trials = trials_option(arguments, matrix.trials);
  matrix.sample = count_option(arguments, "sample", matrix.sample, 1, most_cells);
  matrix.sample_seed = count_option(arguments, "sample-seed", matrix.sample_seed, 0, INT64_MAX);
  matrix.coverage = matrix.coverage || arguments.has("coverage");
  if (matrix.coverage && !matrix.exec.empty())
    throw UsageError("--coverage is measured by pa-repro, so it cannot go with --exec");
  return matrix;
}

void warn_of_idle_axes(const Plan& plan, const ExecLauncher* exec) {
  std::set<const Field*> warned;
  for (size_t i = 0; i < plan.matrix().grids.size(); ++i) {
    const auto& cells = plan.cells_of_grid(i);
    for (const Axis& axis : plan.matrix().grids[i].axes) {
      if (axis.values.size() < 2 || cells.empty() || warned.contains(axis.field)) continue;
      const auto lacks_it = [&](size_t cell) { return plan.value(cell, *axis.field).empty(); };
      if (std::ranges::all_of(cells, lacks_it)) {
        log::warning("{} has no effect beside seq-lens, replay or decode-steps", axis.field->name);
      } else if (exec != nullptr && !exec->uses(*axis.field)) {
        log::warning("{0} is an axis, and --exec has no {{{0}}}", axis.field->name);
      } else {
        continue;
      }
      warned.insert(axis.field);
    }
  }
}

void list_cells(const Plan& plan, const Launcher& launcher) {
  std::string text;
  int64_t controls = 0;
  for (size_t cell = 0; cell < plan.size(); ++cell) {
    const Case c = plan.case_of(cell);
    text += launcher.command(c);
    if (plan.role(cell) == Role::control) {
      ++controls;
      text += one_line(fmt::format("  # control {}", plan.grid(cell).name));
    }
    if (!plan.is_possible(cell)) text += "  # impossible: " + one_line(contradiction(c));
    text += '\n';
    if (text.size() >= 1 << 16) print(std::exchange(text, ""));
  }
  print(text);
  log::info("{} and {}", count_of(static_cast<int64_t>(plan.size()) - controls, "cell"),
            count_of(controls, "control"));
}

void refuse_bad_input(const Plan& plan, const Launcher& launcher) {
  size_t cell = 0;
  while (cell < plan.size() && !plan.is_possible(cell)) ++cell;
  const Case c = cell < plan.size() ? plan.case_of(cell) : Case();
  refuse_bad_case(c, launcher);
}

FileHashes files_of(const Plan& plan, const ExecLauncher* exec) {
  std::set<std::string> paths = paths_named_by(plan.matrix());
  if (exec != nullptr) {
    for (std::string& path : exec->files()) paths.insert(std::move(path));
  }
  return hash_files(paths);
}

}  // namespace

int run_command(const Arguments& arguments, const std::vector<std::string>& words) {
  check_folder_flags(arguments);
  const Format& format = format_from(arguments);
  const Shard shard = shard_from(arguments);
  Plan plan(matrix_from(arguments), shard);
  ReportOptions report{.brief = is_terminal(stdout), .colour = wants_colour()};
  if (const auto axes = arguments.last("pivot")) report.layout = Layout::parse(*axes, plan);
  const SlurmOptions slurm = slurm_options(arguments);
  Resources resources = resources_option(arguments);
  resources.gpus = plan.matrix().gpus;

  LaunchOptions launch = launch_options(arguments);
  if (plan.matrix().coverage) {
    launch.flags.emplace_back("--coverage");
  }
  const std::unique_ptr<Launcher> launcher =
      plan.matrix().exec.empty()
          ? repro_launcher(launch)
          : std::make_unique<ExecLauncher>(plan.matrix().exec, launch.cell_timeout);
  const auto* exec = dynamic_cast<const ExecLauncher*>(launcher.get());
  if (exec != nullptr && plan.matrix().values_of(field("fit")).contains("yes") &&
      !exec->uses(field("fit"))) {
    throw UsageError("--exec would get the defaults, not what --fit chooses; give the values");
  }
  warn_of_idle_axes(plan, exec);
  if (arguments.has("list")) {
    list_cells(plan, *launcher);
    return exit_code::ok;
  }

  if (launcher->is_repro()) refuse_bad_input(plan, *launcher);
  RunInfo info = describe_run(words, shard);
  info.files = files_of(plan, exec);
  const std::string folder = folder_from(arguments, info);
  Session session(plan, folder, std::move(info), arguments.has("resume"));
  const auto mention_the_rest = [&] {
    say_how_to_resume(arguments, count_of(static_cast<int64_t>(session.unfinished()), "cell"),
                      folder);
  };
  try {
    if (arguments.has("slurm")) {
      run_on_slurm({.folder = folder,
                    .command = {"run", fs::absolute(folder).string() + stored::matrix},
                    .items = static_cast<int64_t>(plan.size()),
                    .items_per_shard = cells_per_shard,
                    .unfinished = [&] { return session.unfinished(); },
                    .merge = [&](const std::string& shard_folder) { session.merge(shard_folder); }},
                   slurm);
    } else {
      session.run(*launcher, resources, !arguments.has("no-positive-controls"));
    }
  } catch (const UsageError&) {
    throw;
  } catch (...) {
    mention_the_rest();
    throw;
  }

  Sweep sweep = load_sweep(std::move(plan), {folder});
  session.finish(sweep);
  const Assessment assessment(sweep);
  print_report(format, assessment, report);
  if (session.unfinished() > 0) mention_the_rest();
  if (!arguments.has("out")) log::info("the results are in {}", folder);
  return assessment.exit_code();
}

}  // namespace pa::sweep
