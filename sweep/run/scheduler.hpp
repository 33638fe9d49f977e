// Decides which case runs where and when, and keeps a sick GPU from producing verdicts.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>

#include "sweep/run/launcher.hpp"
#include "sweep/run/result.hpp"

namespace pa::sweep {

struct Resources {
  int jobs = 0;                   ///< Processes at once; 0 is chosen by the device.
  int threads = 0;                ///< In each; 0 shares out the cores.
  std::vector<std::string> gpus;  ///< What a case for "cuda" or "hip" is spread over.
};

struct Work {
  size_t count = 0;
  std::function<Case(size_t)> case_of;
  std::function<void(size_t, Result)> on_result;
  std::function<void()> on_idle = [] {};  ///< Called about once a second while nothing ends.
  int64_t trials = 1;
  bool alone = false;  ///< Never share a GPU: for cases that are likely to crash.
};

class Scheduler {
 public:
  Scheduler(const Launcher& launcher, Resources resources);

  /// Returns when every case has its result, or has no device left. Throws Interrupted.
  void run(const Work& work);
  /// The results in order. Throws ToolError when a device is lost.
  std::vector<Result> run_all(const std::vector<Case>& cases, int64_t trials = 1);

  /// The kernel and the device that `c` would use; nothing is launched.
  Record dry_run(const Case& c);
  /// Where `c` may run, with `auto` resolved. Empty when pa-repro cannot tell.
  std::vector<DeviceChoice> devices_for(const Case& c);
  /// One sentence for each GPU that was given up.
  const std::vector<std::string>& losses() const { return losses_; }

 private:
  struct Task {
    size_t index = 0;
    Result result;
    std::optional<Attempt> unconfirmed;  ///< From a shared GPU, awaiting its rerun.
    int64_t trials_done = 0;
  };

  /// One GPU, or the CPU.
  struct Lane {
    DeviceChoice device;
    int capacity = 1;
    int busy = 0;
    bool can_check = false;  ///< The known-good case can be launched here.
    bool suspect = false;
    bool exclusive = false;  ///< What is running must stay alone.
    bool held = false;
    bool lost = false;

    bool is_gpu() const { return device.is_gpu(); }
  };

  /// The cases that may run on the same lanes.
  struct Queue {
    std::vector<Lane*> lanes;
    std::deque<size_t> fresh;
    std::list<Task> started;  ///< With trials to go.
    std::list<Task> reruns;
  };

  struct Running {
    Lane* lane = nullptr;
    Queue* queue = nullptr;  ///< Null for a health check.
    Task task;
    Case c;
    bool shared = false;
  };

  const std::vector<Lane*>& lanes_for(const Case& c);
  Lane& lane_for(const DeviceChoice& device, size_t among);
  bool start_next(Queue& queue, Lane& lane, const Work& work);
  void start(Running running);
  void finish(Running running, Exit exit, const Work& work);
  void give_up(Lane& lane, const Record& check);

  const Launcher& launcher_;
  Resources resources_;
  Pool pool_;
  std::list<Lane> lanes_;
  std::map<std::string, std::vector<Lane*>> lanes_by_source_;
  std::map<size_t, Running> running_;  ///< By ticket.
  std::vector<std::string> losses_;
  int jobs_ = 1;
  int threads_ = 1;
};

}  // namespace pa::sweep
