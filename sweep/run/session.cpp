#include "sweep/run/session.hpp"

#include <algorithm>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/text.hpp"
#include "sweep/report/dimension.hpp"
#include "sweep/run/positive_controls.hpp"
#include "sweep/run/progress_line.hpp"
#include "sweep/store/stored_matrix.hpp"
#include "sweep/store/sweep.hpp"

namespace pa::sweep {
namespace {

UsageError cannot_resume(const std::string& folder, const std::string& why) {
  return UsageError("cannot resume {}: {}; give a new folder to --out", folder, why);
}

}  // namespace

Session::Session(const Plan& plan, const std::string& folder, RunInfo info, bool resume)
    : plan_(plan), folder_(folder), info_(std::move(info)), finished_(plan.size()) {
  if (!folder_.is_used()) {
    folder_.write(plan.matrix());
    folder_.write(info_);
  } else if (resume) {
    resume_from_folder();
  } else {
    throw UsageError("{} already has results; finish them with --resume, or give a new folder",
                     folder);
  }
}

void Session::resume_from_folder() {
  const std::string& path = folder_.path();
  RunInfo earlier = read_run_info(path + stored::run_info);
  const Matrix matrix = read_stored_matrix(path + stored::matrix);
  if (!same_work(matrix, plan_.matrix())) {
    throw cannot_resume(path, "the matrix has changed since `" + earlier.command + "`");
  }
  if (earlier.shard != info_.shard) {
    throw cannot_resume(path, "it holds shard " + earlier.shard.text());
  }
  for (const auto& [file, hash] : earlier.files) {
    const auto now = info_.files.find(file);
    if (now == info_.files.end() || now->second != hash) {
      throw cannot_resume(path, file + " has changed");
    }
  }
  if (matrix.gpus != plan_.matrix().gpus) folder_.write(plan_.matrix());
  info_ = std::move(earlier);

  folder_.positive_controls.recover();
  for (const Outcome& outcome : folder_.results.recover()) {
    const auto cell = plan_.find(outcome.id);
    if (!cell) throw cannot_resume(path, "it has records from another matrix");
    finished_[*cell] = true;
    if (const KernelIdentity& kernel = outcome.setting->kernel; !kernel.sha256.empty()) {
      earlier_binaries_.try_emplace(binary_source(plan_, *cell, kernel), *cell, kernel);
    }
  }
  log::info("resuming {}: {} of {} to go", path, with_commas(static_cast<int64_t>(unfinished())),
            count_of(std::ssize(finished_), "cell"));
}

size_t Session::unfinished() const { return std::ranges::count(finished_, false); }

void Session::check_binaries(Scheduler& scheduler) const {
  for (const auto& [source, earlier] : earlier_binaries_) {
    const auto& [cell, kernel] = earlier;
    const Record now = scheduler.dry_run(plan_.case_of(cell));
    if (now.kernel.sha256.empty()) {
      throw UsageError("cannot resume {}: {}", folder_.path(), now.reason);
    }
    if (now.kernel.sha256 != kernel.sha256) {
      throw cannot_resume(folder_.path(),
                          fmt::format("the binary {} has changed, from SHA-256 {:.12} to {:.12}",
                                      kernel.name, kernel.sha256, now.kernel.sha256));
    }
  }
}

void Session::run_positive_controls(Scheduler& scheduler, std::span<const size_t> cells) {
  const auto controls = positive_controls_for(plan_, cells, scheduler);
  scheduler.run({.count = controls.size(),
                 .case_of = [&](size_t i) { return controls[i].c; },
                 .on_result =
                     [&](size_t i, const Result& result) {
                       folder_.positive_controls.append(json_line(result.json(
                           {{"id", id_text(cell_id(controls[i].c, Role::control))},
                            {"role", "control"},
                            {"expected", std::string(verdict_name(controls[i].expected))}})));
                     },
                 .alone = true});
}

void Session::store(size_t cell, const Result& result) {
  // The log comes first, so that no record lacks one.
  if (result.verdict() != Verdict::ok) folder_.write_log(plan_.id(cell), result.log());
  const Grid& grid = plan_.grid(cell);
  std::vector<std::pair<std::string, std::string>> labels{
      {"id", id_text(plan_.id(cell))}, {"role", std::string(role_name(grid.role))}};
  if (!grid.name.empty()) labels.emplace_back("name", grid.name);
  folder_.results.append(json_line(result.json(labels)));
  finished_[cell] = true;
}

void Session::run(const Launcher& launcher, const Resources& resources,
                  bool with_positive_controls) {
  Scheduler scheduler(launcher, resources);
  check_binaries(scheduler);
  std::vector<size_t> cells;
  for (size_t cell = 0; cell < plan_.size(); ++cell) {
    if (finished_[cell]) continue;
    if (plan_.is_possible(cell)) {
      cells.push_back(cell);
      continue;
    }
    const Case c = plan_.case_of(cell);
    Result result;
    result.add({{.verdict = Verdict::skip, .reason = "impossible: " + contradiction(c), .c = c},
                launcher.command(c)});
    store(cell, result);
  }
  if (with_positive_controls && launcher.is_repro()) run_positive_controls(scheduler, cells);

  ProgressLine progress(plan_.size() - cells.size(), plan_.size());
  const auto on_result = [&](size_t i, const Result& result) {
    store(cells[i], result);
    const bool is_news = result.verdict() != Verdict::ok && result.verdict() != Verdict::skip;
    progress.advance(is_finding(result.verdict()),
                     is_news ? result.label() + "  " + cell_name(plan_, cells[i]) : "");
  };
  const auto on_idle = [&] {
    folder_.results.sync();  // The cell that takes so long may be about to hang the machine.
    progress.refresh();
  };
  scheduler.run({.count = cells.size(),
                 .case_of = [&](size_t i) { return plan_.case_of(cells[i]); },
                 .on_result = on_result,
                 .on_idle = on_idle,
                 .trials = plan_.matrix().trials});
  folder_.results.sync();
  for (const std::string& loss : scheduler.losses()) info_.incidents.push_back(loss);
  if (!scheduler.losses().empty()) folder_.write(info_);
}

void Session::merge(const std::string& other_folder) {
  RecordTexts texts(other_folder + stored::results);
  for (const Outcome& outcome : read_records(other_folder + stored::results).outcomes) {
    const auto cell = plan_.find(outcome.id);
    if (!cell || finished_[*cell]) continue;
    if (const std::string log = log_path(other_folder, outcome.id); std::filesystem::exists(log)) {
      folder_.write_log(outcome.id, read_file(log));
    }
    folder_.results.append(texts.of(outcome));
    finished_[*cell] = true;
  }
  RecordTexts controls(other_folder + stored::positive_controls);
  for (const Outcome& control : read_records(other_folder + stored::positive_controls).outcomes) {
    folder_.positive_controls.append(controls.of(control));
  }
  const RunInfo other = read_run_info(other_folder + stored::run_info);
  for (const std::string& incident : other.incidents) {
    const std::string text = other.host + ": " + incident;
    if (std::ranges::count(info_.incidents, text) == 0) info_.incidents.push_back(text);
  }
  folder_.results.sync();
  folder_.write(info_);
}

void Session::describe(std::vector<KernelIdentity> kernels, std::vector<DeviceIdentity> devices) {
  info_.kernels = std::move(kernels);
  info_.devices = std::move(devices);
  folder_.write(info_);
}

}  // namespace pa::sweep
