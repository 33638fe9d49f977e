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
#include "sweep/store/replaced_files.hpp"
#include "sweep/store/stored_matrix.hpp"

namespace pa::sweep {
namespace {

/// The record, with `earlier` and that one's own attempts among its attempts.
Json with_attempt(Json record, Json earlier) {
  Json attempts = earlier.value("attempts", Json::array());
  earlier.erase("attempts");
  attempts.push_back(std::move(earlier));
  for (const Json& own : record.value("attempts", Json::array())) {
    if (std::find(attempts.begin(), attempts.end(), own) == attempts.end()) attempts.push_back(own);
  }
  record["attempts"] = std::move(attempts);
  return record;
}

}  // namespace

Session::Session(const Plan& plan, const std::string& folder, RunInfo info, bool resume)
    : plan_(plan),
      folder_(folder),
      info_(std::move(info)),
      finished_(plan.size()),
      earlier_files_(plan, folder) {
  if (folder_.start(resume, stored::matrix, matrix_to_json(plan.matrix()), info_)) return;
  resume_from_folder();
}

void Session::resume_from_folder() {
  const std::string& path = folder_.path();
  if (std::filesystem::exists(path + stored::audit)) throw cannot_resume(path, "it holds an audit");
  RunInfo earlier = read_run_info(path + stored::run_info);
  const Matrix matrix = read_stored_matrix(path + stored::matrix);
  if (!same_work(matrix, plan_.matrix())) {
    throw cannot_resume(path, "the matrix has changed since `" + earlier.command + "`");
  }
  if (earlier.shard != info_.shard) {
    throw cannot_resume(path, "it holds shard " + earlier.shard.text());
  }
  earlier_files_.require_same(earlier.files, info_.files);
  if (matrix.gpus != plan_.matrix().gpus) folder_.write(plan_.matrix());
  info_ = std::move(earlier);

  folder_.positive_controls.recover();
  RecordTexts texts(path + stored::results);
  for (const Outcome& outcome : folder_.results.recover()) {
    const auto cell = plan_.find(outcome.id);
    if (!cell) throw cannot_resume(path, "it has records from another matrix");
    if (outcome.was_interrupted()) {
      interrupted_[*cell] = texts.of(outcome);
    } else {
      finished_[*cell] = true;
      earlier_files_.add(*cell, outcome);
    }
  }
  log::info("resuming {}: {} of {} to go", path, with_commas(static_cast<int64_t>(unfinished())),
            count_of(std::ssize(finished_), "cell"));
}

size_t Session::unfinished() const { return std::ranges::count(finished_, false); }

void Session::run_positive_controls(Scheduler& scheduler, std::span<const size_t> cells) {
  PositiveControls controls(scheduler);
  for (const size_t cell : cells) controls.cover(plan_.case_of(cell));
  controls.run(folder_.positive_controls);
}

void Session::store(size_t cell, const Result& result) {
  // The log comes first, so that no record lacks one.
  if (result.verdict() != Verdict::ok) write_log(cell, result.log());
  const Grid& grid = plan_.grid(cell);
  std::vector<std::pair<std::string, std::string>> labels{
      {"id", id_text(plan_.id(cell))}, {"role", std::string(role_name(grid.role))}};
  if (!grid.name.empty()) labels.emplace_back("name", grid.name);
  append(
      cell, result.json(labels),
      {.verdict = result.verdict(), .flaky = result.is_flaky(), .reason = result.record().reason});
}

void Session::append(size_t cell, Json record, const Outcome& outcome) {
  if (interrupted_.contains(cell))
    record = with_attempt(std::move(record), Json::parse(interrupted_.at(cell)));
  const std::string line = json_line(record);
  folder_.results.append(line);
  finished_[cell] = !outcome.was_interrupted();
  if (!finished_[cell]) interrupted_[cell] = line;
}

void Session::write_log(size_t cell, const std::string& text) const {
  const std::string earlier = log_path(folder_.path(), plan_.id(cell));
  const bool keeps_earlier = interrupted_.contains(cell) && std::filesystem::exists(earlier);
  folder_.write_log(plan_.id(cell), keeps_earlier ? text + "\n" + read_file(earlier) : text);
}

void Session::settle_journal() {
  folder_.results.sync();
  if (!interrupted_.empty()) folder_.results.drop_superseded();
}

void Session::run(const Launcher& launcher, const Resources& resources,
                  bool with_positive_controls) {
  Scheduler scheduler(launcher, resources);
  earlier_files_.check(scheduler);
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
    progress.advance(is_finding(result.verdict()) ? 1 : 0,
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
  settle_journal();
  for (const std::string& loss : scheduler.losses()) info_.incidents.push_back(loss);
  if (!scheduler.losses().empty()) folder_.write(info_);
}

void Session::merge(const std::string& other_folder) {
  RecordTexts texts(other_folder + stored::results);
  for (const Outcome& outcome : read_records(other_folder + stored::results).outcomes) {
    const auto cell = plan_.find(outcome.id);
    if (!cell || finished_[*cell]) continue;
    if (outcome.was_interrupted() && interrupted_.contains(*cell)) continue;
    folder_.copy_log(other_folder, outcome.id);
    append(*cell, Json::parse(texts.of(outcome)), outcome);
  }
  folder_.copy_positive_controls(other_folder);
  RunInfo other = read_run_info(other_folder + stored::run_info);
  info_.add_incidents_of(other);
  info_.replaced.merge(other.replaced);
  for (const std::string& path : changed_files(other.files, info_.files)) {
    if (info_.files.contains(path)) info_.replaced.insert(path);
  }
  settle_journal();
  folder_.write(info_);
}

void Session::finish(Sweep& stored) {
  std::set<std::string> paths;
  for (const auto& [path, hash] : info_.files) paths.insert(path);
  info_.replaced.merge(changed_files(info_.files, hash_files(paths)));
  info_.replaced.merge(changed_binaries_of_trees(stored));
  info_.kernels = stored.kernels();
  info_.devices = stored.devices();
  folder_.write(info_);
  stored.runs = {info_};
}

}  // namespace pa::sweep
