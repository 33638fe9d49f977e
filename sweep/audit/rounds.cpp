#include "sweep/audit/rounds.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "support/parallel.hpp"

namespace pa::sweep::audit {
namespace {

/// Late in an investigation a round has one case of it, so it takes several to fill a core.
constexpr size_t investigations_for_each_job = 6;

LaunchOptions for_audit(LaunchOptions options) {
  options.flags_for = [](const Case& c) {
    std::vector<std::string> flags;
    if (c.device.kind == DeviceKind::sim) flags.emplace_back("--coverage");
    // That would take longer than the case. Its cause is looked for once it has been reduced.
    if (batch_of(c).size() > 2) flags.emplace_back("--no-explain");
    return flags;
  };
  return options;
}

}  // namespace

Rounds::Rounds(Folder& folder, const std::unordered_map<CellId, Outcome>& stored,
               const LaunchOptions& launch, Resources resources, bool with_positive_controls)
    : folder_(folder),
      stored_(stored),
      texts_(folder.path() + stored::results),
      launcher_(repro_launcher(for_audit(launch))),
      most_under_way_(investigations_for_each_job *
                      std::min(resources.jobs > 0 ? resources.jobs : available_cores(), 16)),
      scheduler_(*launcher_, std::move(resources)) {
  if (with_positive_controls) controls_.emplace(scheduler_);
}

void Rounds::run(size_t count, const std::function<void(size_t, const Services&)>& investigation,
                 const std::function<void()>& on_progress) {
  std::list<Coroutine> under_way;
  for (size_t next = 0; next < count || !under_way.empty();) {
    for (; next < count && under_way.size() < most_under_way_; ++next) {
      under_way.emplace_back([&, number = next](Coroutine& self) {
        Records records;
        investigation(number, services_for(self, records));
      });
    }
    for (Coroutine& each : under_way) each.resume();
    under_way.remove_if([](const Coroutine& each) { return each.has_ended(); });
    run_wanted(on_progress);
  }
}

Services Rounds::services_for(Coroutine& self, Records& records) {
  return {.run = [&](const std::vector<Case>& cases) { return await(cases, self, records); },
          .find_device = std::bind_front(&Rounds::find_device, this),
          .announce =
              [this](const std::vector<Case>& cases, const std::string& arch) {
                if (!controls_) return;
                for (Case c : cases) {
                  if (c.device.kind == DeviceKind::sim) c.arch = arch;
                  controls_->cover(c);
                }
                controls_->run(folder_.positive_controls);
              }};
}

std::vector<const Record*> Rounds::await(const std::vector<Case>& cases, Coroutine& self,
                                         Records& records) {
  std::vector<const Record*> found;
  bool must_wait = false;
  for (const Case& c : cases) {
    const CellId id = cell_id(c, Role::cell);
    const auto [entry, is_new] = records.try_emplace(id);
    Record& record = entry->second;
    found.push_back(&record);
    if (!is_new) continue;
    if (const auto earlier = stored_.find(id); earlier != stored_.end()) {
      record = record_of_cell(Json::parse(texts_.of(earlier->second)));
    } else {
      record = {.reason = "its device was lost", .c = c};  // Unless a result comes.
      wanted_.push_back({c, id, &record});
      must_wait = true;
    }
  }
  if (must_wait) self.pause();
  return found;
}

Record Rounds::find_device(const Case& source, const std::string& arch) {
  if (devices_.contains(arch)) return devices_.at(arch);
  Case c = source;
  c.fit = true;
  Record record = scheduler_.dry_run(c);
  if (!arch.empty() && record.device.kind) devices_[arch] = record;
  return record;
}

void Rounds::run_wanted(const std::function<void()>& on_progress) {
  const std::vector<Wanted> all = std::exchange(wanted_, {});
  // Binaries that are compared with one and the same file want the same cases of it.
  std::vector<const Wanted*> distinct;
  std::unordered_multimap<CellId, Record*> waiting;
  for (const Wanted& each : all) {
    if (!waiting.contains(each.id)) distinct.push_back(&each);
    waiting.emplace(each.id, each.record);
  }
  const auto store = [&](size_t i, const Result& result) {
    const CellId id = distinct[i]->id;
    if (result.verdict() != Verdict::ok) folder_.write_log(id, result.log());
    folder_.results.append(json_line(result.json({{"id", id_text(id)}, {"role", "cell"}})));
    const auto [first, end] = waiting.equal_range(id);
    for (auto each = first; each != end; ++each) *each->second = result.record();
    on_progress();
  };
  const auto on_idle = [&] {
    folder_.results.sync();
    on_progress();
  };
  scheduler_.run({.count = distinct.size(),
                  .case_of = [&](size_t i) { return distinct[i]->c; },
                  .on_result = store,
                  .on_idle = on_idle});
}

}  // namespace pa::sweep::audit
