#include "sweep/store/sweep.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "repro/case/command.hpp"
#include "support/errors.hpp"
#include "support/log.hpp"
#include "sweep/run/exec.hpp"
#include "sweep/store/folder.hpp"
#include "sweep/store/stored_matrix.hpp"

namespace pa::sweep {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> folders_at(const std::string& typed) {
  if (!fs::exists(typed)) throw UsageError("{}: no such folder", typed);
  const std::string path =
      fs::is_directory(typed) ? fs::path(typed) : fs::absolute(typed).parent_path();
  if (fs::exists(path + stored::run_info)) return {path};
  std::vector<std::string> shards;
  for (const auto& entry : fs::directory_iterator(path)) {
    if (fs::exists(entry.path().string() + stored::run_info)) shards.push_back(entry.path());
  }
  // Several whole sweeps side by side are several nights, which are not to be merged.
  const auto is_whole = [](const std::string& folder) {
    return read_run_info(folder + stored::run_info).shard.count == 1;
  };
  if (shards.empty() || (shards.size() > 1 && std::ranges::any_of(shards, is_whole))) {
    throw UsageError("{} is not a result folder: it has no run.json{}", path,
                     shards.empty() ? "" : "; name one of the folders in it");
  }
  std::ranges::sort(shards);
  return shards;
}

RecordFile sound_records(const std::string& folder, const std::string& name) {
  RecordFile file = read_records(folder + name);
  if (!file.damaged_lines.empty()) {
    throw UsageError("{}{}:{} is damaged; `pa-sweep run --resume --out {}` runs that cell again",
                     folder, name, file.damaged_lines[0], folder);
  }
  if (file.torn) log::warning("the last line of {}{} is cut short, and is left out", folder, name);
  return file;
}

template <class Value>
std::vector<Value> in_order_of_keys(const std::map<std::string, Value>& by_key) {
  std::vector<Value> values;
  values.reserve(by_key.size());
  for (const auto& entry : by_key) values.push_back(entry.second);
  return values;
}

}  // namespace

std::set<const Setting*> Sweep::settings() const {
  std::set<const Setting*> all;
  for (const auto& outcome : outcomes) {
    if (outcome) all.insert(outcome->setting.get());
  }
  return all;
}

std::vector<KernelIdentity> Sweep::kernels() const {
  std::map<std::string, KernelIdentity> distinct;
  const auto add = [&](const KernelIdentity& kernel) {
    if (kernel.sha256.empty()) return;
    const std::string key = kernel.name + kernel.arch + kernel.commit + kernel.sha256;
    KernelIdentity& kept = distinct.try_emplace(key, kernel).first->second;
    if (kept.symbol.empty() || (!kernel.symbol.empty() && kernel.symbol < kept.symbol))
      kept.symbol = kernel.symbol;
  };
  for (const Setting* setting : settings()) {
    add(setting->kernel);
    std::ranges::for_each(setting->binaries, add);
  }
  return in_order_of_keys(distinct);
}

std::vector<DeviceIdentity> Sweep::devices() const {
  std::map<std::string, DeviceIdentity> distinct;
  for (const Setting* setting : settings()) {
    if (setting->device.kind) distinct.emplace(device_text(setting->device), setting->device);
  }
  return in_order_of_keys(distinct);
}

std::string Sweep::command(size_t cell) const {
  if (outcomes[cell]) return outcomes[cell]->command;
  const std::string& exec = plan.matrix().exec;
  return exec.empty() ? case_command(plan.case_of(cell))
                      : ExecLauncher(exec).command(plan.case_of(cell));
}

std::vector<std::string> result_folders(const std::vector<std::string>& paths) {
  std::vector<std::string> folders;
  for (const std::string& path : paths) {
    for (std::string& folder : folders_at(path)) folders.push_back(std::move(folder));
  }
  return folders;
}

std::vector<Outcome> positive_controls_in(const std::vector<std::string>& folders) {
  std::vector<Outcome> controls;
  std::set<std::string> seen;
  for (const std::string& folder : folders) {
    RecordFile file = sound_records(folder, stored::positive_controls);
    for (Outcome& control : file.outcomes) {
      if (seen.insert(control.command + control.label).second)
        controls.push_back(std::move(control));
    }
  }
  // They are stored as they end, and a report must not depend on which was quicker.
  std::ranges::sort(controls, {}, [](const Outcome& it) { return std::tie(it.command, it.label); });
  return controls;
}

Sweep load_sweep(const std::vector<std::string>& paths) {
  const std::vector<std::string> folders = result_folders(paths);
  for (const std::string& folder : folders) {
    if (fs::exists(folder + stored::audit))
      throw UsageError(
          "{} holds an audit, not a matrix's sweep; `pa-sweep audit --since` compares two builds",
          folder);
  }
  Matrix matrix = read_stored_matrix(folders.at(0) + stored::matrix);
  for (size_t i = 1; i < folders.size(); ++i) {
    if (!same_work(matrix, read_stored_matrix(folders[i] + stored::matrix))) {
      throw UsageError("{} and {} come from different matrices; `pa-sweep diff` compares them",
                       folders[0], folders[i]);
    }
  }
  return load_sweep(Plan(std::move(matrix)), folders);
}

Sweep load_sweep(Plan plan, const std::vector<std::string>& folders) {
  Sweep sweep{std::move(plan), folders};
  sweep.outcomes.resize(sweep.plan.size());
  size_t disagreements = 0;
  sweep.positive_controls = positive_controls_in(folders);
  for (size_t i = 0; i < folders.size(); ++i) {
    sweep.runs.push_back(read_run_info(folders[i] + stored::run_info));
    RecordFile file = sound_records(folders[i], stored::results);
    add_coverage(sweep.coverage, file.coverage);
    for (Outcome& outcome : file.outcomes) {
      const auto cell = sweep.plan.find(outcome.id);
      if (!cell) {
        throw UsageError("{} has a record, {}, for a cell that is not in its matrix.json",
                         folders[i], id_text(outcome.id));
      }
      outcome.folder = i;
      auto& kept = sweep.outcomes[*cell];
      if (kept && kept->was_interrupted() && outcome.verdict != Verdict::error) kept.reset();
      if (kept && outcome.was_interrupted()) continue;
      if (kept && kept->kind() != outcome.kind()) ++disagreements;
      if (!kept || outcome.severity() > kept->severity()) kept = std::move(outcome);
    }
  }
  if (disagreements > 0) {
    log::warning("the folders disagree on {} of the cells; the worse verdict is shown",
                 disagreements);
  }
  return sweep;
}

}  // namespace pa::sweep
