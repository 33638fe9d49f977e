// Each GPU, and the CPU, is a lane with room for some processes. Cases that may use the same lanes
// wait in one queue, and the scheduler fills the lanes in turn, then sleeps until a process ends.
//
// Two rules keep one cell's fault from being laid on another. A finding or an ERROR from a GPU that
// was shared goes back to its queue, to run again alone. After a crash, a hang or an ERROR the lane
// is suspect, and takes nothing but a known-good case; if that fails, the lane is given up, and the
// cases that only it could run are left without a result.
#include "sweep/run/scheduler.hpp"

#include <algorithm>

#include "repro/case/fields.hpp"
#include "repro/case/spelling.hpp"
#include "support/bytes.hpp"
#include "support/log.hpp"
#include "support/parallel.hpp"

namespace pa::sweep {
namespace {

/// Most of a cell on NVIDIA is the driver's start-up, and processes overlap theirs. On AMD one
/// process's fault can reset the GPU under the others.
constexpr int cells_per_nvidia_gpu = 8;
constexpr double health_check_limit = 120;

Case known_good_case(const DeviceChoice& device) {
  Case c;
  c.bs = 1;
  c.ctx = 16;
  c.qlen = 1;
  c.n_repeat = 1;
  c.num_blocks = 16;
  c.device = device;
  return c;
}

/// Cases with the same key get the same device.
std::string source_key(const Case& c) {
  std::string key = to_text(c.device) + "\n" + c.arch;
  for (const Field& each : fields()) {
    if (each.has(trait::names_kernel)) key += "\n" + each.get(c);
  }
  return key;
}

}  // namespace

Scheduler::Scheduler(const Launcher& launcher, Resources resources)
    : launcher_(launcher), resources_(std::move(resources)) {}

Record Scheduler::dry_run(const Case& c) {
  Job job = launcher_.job(c, 1);
  job.argv.emplace_back("--dry-run");
  job.limit_seconds = std::min(job.limit_seconds, health_check_limit);
  return launcher_.judge(c, pool_.run(job));
}

Scheduler::Lane& Scheduler::lane_for(const DeviceChoice& device, size_t among) {
  const auto found = std::ranges::find(lanes_, device, &Lane::device);
  if (found != lanes_.end()) return *found;
  Lane& lane = lanes_.emplace_back(Lane{device});
  if (resources_.jobs > 0) {
    lane.capacity = ceil_div(resources_.jobs, static_cast<int>(among));
  } else if (launcher_.is_repro() && device.kind != DeviceKind::hip) {
    lane.capacity = std::min(available_cores(), lane.is_gpu() ? cells_per_nvidia_gpu : most_jobs);
  }
  if (lane.is_gpu() && launcher_.is_repro()) {
    const Record check = dry_run(known_good_case(device));
    lane.can_check = check.verdict == Verdict::ok;
    if (!check.device.kind && among > 1) {
      give_up(lane, check);
    } else if (!lane.can_check && check.device.kind) {
      log::warning("{} cannot be checked after a crash: {}", to_text(device), check.reason);
    }
  }
  return lane;
}

const std::vector<Scheduler::Lane*>& Scheduler::lanes_for(const Case& c) {
  auto& lanes = lanes_by_source_[source_key(c)];
  if (!lanes.empty()) return lanes;

  std::vector<DeviceChoice> devices;
  for (const std::string& gpu : resources_.gpus) {
    if (parse_device(gpu).kind == c.device.kind && !c.device.index) {
      devices.push_back(parse_device(gpu));
    }
  }
  if (devices.empty()) devices.push_back(c.device);
  if (!c.device.kind && launcher_.is_repro()) {
    // If this case has no kernel, others from its source may: assume the GPU, where there is one.
    DeviceIdentity found = dry_run(c).device;
    if (!found.kind) found = dry_run(known_good_case(c.device)).device;
    devices[0].kind = found.kind;
    if (found.index) devices[0].index = static_cast<int>(*found.index);
  }
  for (DeviceChoice& device : devices) {
    device.index = device.is_gpu() ? std::optional(device.index.value_or(0)) : std::nullopt;
    lanes.push_back(&lane_for(device, devices.size()));
  }
  return lanes;
}

std::vector<DeviceChoice> Scheduler::devices_for(const Case& c) {
  std::vector<DeviceChoice> devices;
  for (const Lane* lane : lanes_for(c)) {
    if (!lane->lost && lane->device.kind) devices.push_back(lane->device);
  }
  return devices;
}

void Scheduler::run(const Work& work) {
  std::map<std::vector<Lane*>, Queue> queues;
  for (size_t i = 0; i < work.count; ++i) {
    const auto& lanes = lanes_for(work.case_of(i));
    Queue& queue = queues[lanes];
    if (queue.lanes.empty()) queue.lanes = lanes;
    queue.fresh.push_back(i);
  }
  int capacity = 0;
  int gpus = 0;
  for (const Lane& lane : lanes_) {
    capacity += lane.is_gpu() && work.alone ? 1 : lane.capacity;
    gpus += lane.is_gpu() ? 1 : 0;
  }
  jobs_ =
      std::min(capacity, resources_.jobs > 0 ? resources_.jobs : std::max(available_cores(), gpus));
  const auto at_once = static_cast<int>(std::clamp<size_t>(work.count, 1, std::max(jobs_, 1)));
  threads_ = resources_.threads > 0 ? resources_.threads : std::max(1, available_cores() / at_once);

  for (;;) {
    bool started = true;
    while (started) {  // In turn, so that GPUs fill evenly.
      started = false;
      for (auto& [lanes, queue] : queues) {
        for (Lane* lane : lanes) {
          if (start_next(queue, *lane, work)) started = true;
        }
      }
    }
    if (running_.empty()) break;
    auto exit = pool_.wait(1);
    if (!exit) {
      work.on_idle();
    } else if (auto entry = running_.extract(exit->ticket)) {
      finish(std::move(entry.mapped()), std::move(*exit), work);
    }
  }

  // What is left has lost its GPU. Another cell may have caused what these saw.
  for (auto& [lanes, queue] : queues) {
    for (Task& task : queue.reruns) {
      Attempt& seen = *task.unconfirmed;
      task.result.add({{.reason = seen.record.label() + " on a shared GPU, which was lost before "
                                                        "this cell could run alone",
                        .c = seen.record.c,
                        .kernel = seen.record.kernel,
                        .device = seen.record.device},
                       seen.command});
      task.result.set_aside(std::move(seen));
      work.on_result(task.index, std::move(task.result));
    }
    for (Task& task : queue.started) {
      if (task.result.failures() > 0) work.on_result(task.index, std::move(task.result));
    }
  }
}

bool Scheduler::start_next(Queue& queue, Lane& lane, const Work& work) {
  if (lane.lost || lane.exclusive || lane.busy >= lane.capacity || std::ssize(running_) >= jobs_) {
    return false;
  }
  const bool alone = lane.suspect || !queue.reruns.empty() || (work.alone && lane.is_gpu());
  if (alone && lane.busy > 0) return false;

  Running next{&lane};
  if (lane.suspect) {
    next.c = known_good_case(lane.device);
  } else {
    if (auto& waiting = queue.reruns.empty() ? queue.started : queue.reruns; !waiting.empty()) {
      next.task = std::move(waiting.front());
      waiting.pop_front();
    } else if (!queue.fresh.empty()) {
      next.task.index = queue.fresh.front();
      queue.fresh.pop_front();
    } else {
      return false;
    }
    next.queue = &queue;
    next.c = work.case_of(next.task.index);
    if (queue.lanes.size() > 1) next.c.device = lane.device;
  }
  lane.exclusive = alone;
  start(std::move(next));
  return true;
}

void Scheduler::start(Running running) {
  Lane& lane = *running.lane;
  if (lane.device.kind == DeviceKind::cuda && lane.can_check && !std::exchange(lane.held, true)) {
    // NVIDIA's driver starts faster while another process has it open.
    Job hold = launcher_.job(known_good_case(lane.device), 1);
    hold.argv.insert(hold.argv.end(), {"--dry-run", "--hold"});
    pool_.start({.argv = hold.argv, .open_input = true});
  }
  if (lane.is_gpu() && lane.busy > 0) {
    running.shared = true;
    for (auto& [ticket, other] : running_) other.shared = other.shared || other.lane == &lane;
  }
  ++lane.busy;
  Job job = launcher_.job(running.c, threads_);
  if (running.queue == nullptr) job.limit_seconds = std::min(job.limit_seconds, health_check_limit);
  running_.emplace(pool_.start(job), std::move(running));
}

void Scheduler::finish(Running running, Exit exit, const Work& work) {
  Lane& lane = *running.lane;
  --lane.busy;
  lane.exclusive = false;
  Attempt attempt{.record = launcher_.judge(running.c, exit),
                  .log = std::move(exit.log),
                  .shared = running.shared};
  // Only the record has what --fit chose.
  attempt.command = launcher_.command(running.c.fit ? attempt.record.c : running.c);
  const Verdict verdict = attempt.record.verdict;
  if (running.queue == nullptr) {
    lane.suspect = false;
    if (verdict != Verdict::ok) give_up(lane, attempt.record);
    return;
  }
  // A GPU that another program broke shows as ERROR, and would do so in every cell that is left.
  const bool troubled = is_finding(verdict) || verdict == Verdict::error;
  if (troubled && verdict != Verdict::wrong && lane.can_check) lane.suspect = true;

  Task& task = running.task;
  if (troubled && running.shared) {
    task.unconfirmed = std::move(attempt);
    return running.queue->reruns.push_back(std::move(task));
  }
  if (auto first = std::exchange(task.unconfirmed, std::nullopt)) {
    if (is_finding(first->record.verdict) && verdict == Verdict::ok) {
      first->record.notes.emplace_back("it failed while it shared the GPU, and passed alone");
      task.result.add(*first);
      task.result.set_aside(attempt);
    } else {
      task.result.set_aside(std::move(*first));
    }
  }
  task.result.add(std::move(attempt));
  if (++task.trials_done < work.trials && verdict != Verdict::skip) {
    running.queue->started.push_back(std::move(task));
  } else {
    work.on_result(task.index, std::move(task.result));
  }
}

void Scheduler::give_up(Lane& lane, const Record& check) {
  lane.lost = true;
  losses_.push_back(fmt::format("{} was given up, because a known-good case gave {} there: {}",
                                to_text(lane.device), check.label(), check.reason));
  log::warning("{}", losses_.back());
}

std::vector<Result> Scheduler::run_all(const std::vector<Case>& cases, int64_t trials) {
  std::vector<Result> results(cases.size());
  run({.count = cases.size(),
       .case_of = [&](size_t i) { return cases[i]; },
       .on_result = [&](size_t i, Result result) { results[i] = std::move(result); },
       .trials = trials,
       .alone = true});
  if (std::ranges::count(results, 0, &Result::trials) > 0) throw ToolError("{}", losses_.back());
  return results;
}

}  // namespace pa::sweep
