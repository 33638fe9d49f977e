#include "sweep/report/diff.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "support/errors.hpp"
#include "support/text.hpp"
#include "sweep/escape.hpp"
#include "sweep/report/cell_lists.hpp"
#include "sweep/report/dimension.hpp"
#include "sweep/report/overview.hpp"
#include "sweep/store/replaced_files.hpp"

namespace pa::sweep {
namespace {

constexpr std::array change_keys{"new", "changed", "fixed", "not_judged", "removed"};
constexpr std::array change_headings{"New findings", "Changed findings", "Fixed",
                                     "No longer judged", "No longer in the matrix"};

using Values = std::set<std::string>;
/// For one sweep: the name by which each value of a field is paired, where that is not the value.
using Renames = std::map<const Field*, std::map<std::string, std::string>>;

Values without(const Values& values, const Values& others) {
  Values rest;
  std::ranges::set_difference(values, others, std::inserter(rest, rest.end()));
  return rest;
}

/// Which value of the new sweep stands for which of the old: the only one that was replaced, or
/// else the file of the same name.
std::map<std::string, std::string> successors(const Values& gone, const Values& come) {
  if (gone.size() == 1 && come.size() == 1) return {{*come.begin(), *gone.begin()}};
  const auto by_file_name = [](const Values& paths) {
    std::map<std::string, std::vector<std::string>> index;
    for (const std::string& path : paths)
      index[std::filesystem::path(path).filename()].push_back(path);
    return index;
  };
  auto old_paths = by_file_name(gone);
  std::map<std::string, std::string> result;
  for (const auto& [name, paths] : by_file_name(come)) {
    if (paths.size() == 1 && old_paths[name].size() == 1) result[paths[0]] = old_paths[name][0];
  }
  return result;
}

std::string pairing_key(const Plan& plan, size_t cell, const std::set<const Field*>& fields,
                        const Renames& renames) {
  std::string key(role_name(plan.role(cell)));
  for (const Field* each : fields) {
    const std::string& value = plan.value(cell, *each);
    const auto names = renames.find(each);
    const bool renamed = names != renames.end() && names->second.contains(value);
    key.append(1, '\0').append(renamed ? names->second.at(value) : value);
  }
  return key;
}

const Outcome* outcome_of(const Sweep& sweep, std::optional<size_t> cell) {
  return cell && sweep.outcomes[*cell] ? &*sweep.outcomes[*cell] : nullptr;
}

std::string label_of(const Sweep& sweep, std::optional<size_t> cell) {
  if (const Outcome* outcome = outcome_of(sweep, cell)) return outcome->label;
  return cell ? "MISSING" : "not in the matrix";
}

std::string devices_of(const Sweep& sweep) {
  return prose_list(texts_of(sweep.devices(), device_text));
}

/// Adds a line for each binary of one cell that differs. A file pairs with the one of its name, or
/// else with the one that has taken its place.
void add_changed_binaries(const Setting& was, const Setting& is, Values& lines) {
  const auto only_in = [](const Setting& own, const Setting& other) {
    std::vector<KernelIdentity> binaries = own.binaries;
    std::erase_if(binaries, [&](const KernelIdentity& each) {
      return each.sha256.empty() ||
             std::ranges::count(other.binaries, each.sha256, &KernelIdentity::sha256) > 0;
    });
    return binaries;
  };
  const std::vector<KernelIdentity> gone = only_in(was, is);
  const std::vector<KernelIdentity> come = only_in(is, was);
  for (size_t i = 0; i < gone.size() && !come.empty(); ++i) {
    const auto namesake = std::ranges::find(come, gone[i].name, &KernelIdentity::name);
    const KernelIdentity& next =
        namesake != come.end() ? *namesake : come[std::min(i, come.size() - 1)];
    lines.insert(kernel_text(gone[i]) + " -> " + kernel_text(next));
  }
}

/// What all shards found on disk as they began.
FileHashes files_of(const Sweep& sweep) {
  FileHashes files;
  for (const RunInfo& run : sweep.runs) files.insert(run.files.begin(), run.files.end());
  return files;
}

}  // namespace

Diff::Diff(const Sweep& before, const Sweep& after)
    : before_(before), after_(after), replaced_(replaced_files(after)) {
  auto in_use = before.plan.matrix().fields_in_use();
  in_use.merge(after.plan.matrix().fields_in_use());
  Renames renames;
  for (const Field* each : in_use) {
    if (!each->has(trait::names_kernel | trait::circumstance)) continue;
    const Values old_values = before.plan.matrix().values_of(*each);
    const Values new_values = after.plan.matrix().values_of(*each);
    renames[each] = successors(without(old_values, new_values), without(new_values, old_values));
    for (const auto& [now, earlier] : renames[each]) {
      circumstances_.push_back(fmt::format("{}: {} -> {}", each->name,
                                           earlier.empty() ? "none" : earlier,
                                           now.empty() ? "none" : now));
    }
  }
  if (const auto &was = before.plan.matrix().exec, &is = after.plan.matrix().exec; was != is) {
    circumstances_.push_back(fmt::format("command: {} -> {}", was.empty() ? "pa-repro" : was,
                                         is.empty() ? "pa-repro" : is));
  }
  if (const std::string was = devices_of(before), is = devices_of(after); !(was + is).empty()) {
    circumstances_.push_back(was == is ? "both ran on " + is : "ran on: " + was + " -> " + is);
  }

  std::unordered_map<std::string, size_t> old_cells;
  for (size_t cell = 0; cell < before.plan.size(); ++cell) {
    old_cells.emplace(pairing_key(before.plan, cell, in_use, {}), cell);
  }
  std::vector<bool> paired(before.plan.size());
  for (size_t cell = 0; cell < after.plan.size(); ++cell) {
    const auto found = old_cells.find(pairing_key(after.plan, cell, in_use, renames));
    if (found != old_cells.end()) paired[found->second] = true;
    compare({found == old_cells.end() ? std::nullopt : std::optional(found->second), cell});
  }
  for (size_t cell = 0; cell < before.plan.size(); ++cell) {
    if (!paired[cell]) compare({cell, std::nullopt});
  }

  for (const std::string& name : replaced_)
    circumstances_.push_back(name + " changed during the new sweep");
  list_changed_files();
}

void Diff::list_changed_files() {
  Values lines;
  for (const auto& [was, is] : settings_) add_changed_binaries(*was, *is, lines);
  const FileHashes old_files = files_of(before_);
  const std::vector<KernelIdentity> binaries = after_.kernels();
  for (const auto& [path, hash] : files_of(after_)) {
    if (!old_files.contains(path) || old_files.at(path) == hash) continue;
    if (std::ranges::count(binaries, hash, &KernelIdentity::sha256) > 0) continue;
    lines.insert(fmt::format("{} (sha256 {:.12} -> {:.12})", path, old_files.at(path), hash));
  }
  binaries_.assign(lines.begin(), lines.end());
}

void Diff::compare(Pair pair) {
  const Outcome* was = outcome_of(before_, pair.before);
  const Outcome* is = outcome_of(after_, pair.after);
  if (was != nullptr && is != nullptr) {
    ++shared_cells_;
    if (after_.plan.role(*pair.after) == Role::cell && is_decided(is->verdict) &&
        !is->compared_nothing)
      tested_shared_cell_ = true;
    settings_.emplace(was->setting.get(), is->setting.get());
  }
  const auto file_as = [&](Change change) {
    by_change_.at(static_cast<size_t>(change)).push_back(pair);
  };
  if (!pair.after) file_as(Change::removed);
  const bool failed = was != nullptr && is_finding(was->verdict);
  const bool passed = was != nullptr && was->verdict == Verdict::ok;
  if (is != nullptr && is_finding(is->verdict)) {
    if (!failed || !may_be_same_fault(was->signature, is->signature)) return file_as(Change::added);
    const bool same =
        was->flaky && is->flaky ? was->verdict == is->verdict : was->label == is->label;
    if (!same || without_numbers(was->reason) != without_numbers(is->reason))
      return file_as(Change::changed);
    ++same_findings_;
  } else if (is != nullptr && is->verdict == Verdict::ok) {
    if (failed) file_as(Change::fixed);
  } else if (failed || (passed && pair.after)) {
    file_as(Change::unjudged);
    if (pair.after) lost_verdicts_ = true;
  }
}

const std::vector<Diff::Pair>& Diff::pairs(Change change) const {
  return by_change_.at(static_cast<size_t>(change));
}

std::string Diff::command_of(Pair pair) const {
  return pair.after ? after_.command(*pair.after) : before_.command(*pair.before);
}

std::string Diff::conclusion() const {
  std::string text = fmt::format("Findings: {} new, {} fixed, {} changed, {} as before",
                                 pairs(Change::added).size(), pairs(Change::fixed).size(),
                                 pairs(Change::changed).size(), same_findings_);
  if (const size_t unjudged = pairs(Change::unjudged).size())
    text += fmt::format(", {} no longer judged", unjudged);
  text += fmt::format("; {} compared", count_of(shared_cells_, "cell"));
  if (const size_t removed = pairs(Change::removed).size())
    text += fmt::format(", and {} left the matrix", removed);
  return text + ".";
}

Document Diff::document() const {
  Document document{Heading{before_.folders[0] + " -> " + after_.folders[0], 1}};
  for (size_t change = 0; change < by_change_.size(); ++change) {
    if (by_change_[change].empty()) continue;
    std::string text;
    std::string last_note;
    for (const Pair& pair : by_change_[change]) {
      const Outcome* is = outcome_of(after_, pair.after);
      const bool explains = is != nullptr && is->verdict != Verdict::ok;
      const std::string note = one_line(fmt::format(
          "# {} -> {}{}{}", label_of(before_, pair.before), label_of(after_, pair.after),
          explains ? ": " : "", explains ? is->reason : ""));
      if (std::exchange(last_note, note) != note) text += note + "\n";
      text += command_of(pair) + "\n";
    }
    document.emplace_back(Heading{change_headings.at(change)});
    document.emplace_back(Code{std::move(text), "sh"});
  }
  if (!binaries_.empty()) append(document, {Heading{"Binaries that changed"}, Bullets{binaries_}});
  Bullets notes{circumstances_};
  if (binaries_.empty() && shared_cells_ > 0) notes.items.emplace_back("no binary changed");
  if (shared_cells_ == 0) {
    notes.items.emplace_back("the sweeps have no finished cell in common");
  } else if (!tested_shared_cell_) {
    notes.items.emplace_back("the new sweep tested none of the cells that they have in common");
  }
  if (!notes.items.empty()) append(document, {Heading{"Circumstances"}, notes});
  document.emplace_back(Paragraph{conclusion(), true});
  return document;
}

Json Diff::json() const {
  Json object;
  for (size_t change = 0; change < by_change_.size(); ++change) {
    Json items = Json::array();
    for (const Pair& pair : by_change_[change]) {
      const Plan& plan = (pair.after ? after_ : before_).plan;
      const size_t cell = pair.after ? *pair.after : *pair.before;
      items.push_back({{"id", id_text(plan.id(cell))},
                       {"cell", cell_name(plan, cell)},
                       {"old", label_of(before_, pair.before)},
                       {"new", label_of(after_, pair.after)},
                       {"command", command_of(pair)}});
    }
    object[change_keys.at(change)] = std::move(items);
  }
  object["binaries"] = binaries_;
  object["circumstances"] = circumstances_;
  object["compared"] = shared_cells_;
  return object;
}

int Diff::exit_code() const {
  if (!pairs(Change::added).empty()) return exit_code::finding;
  const bool is_complete = tested_shared_cell_ && !lost_verdicts_ && replaced_.empty();
  return is_complete ? exit_code::ok : exit_code::undecided;
}

}  // namespace pa::sweep
