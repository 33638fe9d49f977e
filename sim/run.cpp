// Spreads the workgroups of a dispatch over threads, so that the result is that of running them in
// order on one.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>

#include "sim/checks/observers.hpp"
#include "sim/core/workgroup.hpp"
#include "sim/sim.hpp"
#include "support/parallel.hpp"

namespace pa::sim {
namespace {

/// One thread's observers: none for what `options` leaves off.
std::vector<std::unique_ptr<Observer>> make_observers(const Options& options) {
  std::vector<std::unique_ptr<Observer>> observers;
  for (const Check* check : all_checks) {
    if (std::ranges::count(options.checks, check) > 0) observers.push_back(check->make_observer());
  }
  if (options.counts_clipped_loads) observers.push_back(make_clipped_load_counter());
  if (options.measures_coverage) observers.push_back(make_coverage_counter());
  if (options.trace > 0) observers.push_back(make_tracer(options.trace));
  return observers;
}

/// Hands out workgroups in rising order, and keeps the stop of the lowest-numbered one.
class Dispatcher {
 public:
  Dispatcher(const Launch& launch, const Options& options)
      : launch_(launch), options_(options), end_(launch.workgroups) {}

  /// One thread's share.
  void work() {
    WorkgroupRunner runner(launch_, options_, make_observers(options_),
                           {.await_earlier = [this](u64 number) { await_earlier(number); },
                            .is_abandoned = [this](u64 number) { return number >= end_; }});
    while (const std::optional<u64> number = take()) {
      try {
        std::optional<Stop> stop = runner.run(*number);
        finish(*number, std::move(stop), runner.instructions());
      } catch (...) {
        end_ = 0;
        finish(*number, std::nullopt, 0);
        throw;
      }
    }
    const std::scoped_lock lock(mutex_);
    runner.report(finished_);
  }

  /// How far other workgroups got before a stop is a matter of timing, so none of that is told.
  Result result() const {
    if (!stopped_.stop) return finished_;
    Result result = stopped_;
    result.first_runs = finished_.first_runs;
    std::ranges::replace_if(
        result.first_runs, [&](u64 number) { return number > end_; }, never_ran);
    return result;
  }

 private:
  std::optional<u64> take() {
    const std::scoped_lock lock(mutex_);
    if (next_ >= end_) return std::nullopt;
    running_.insert(next_);
    return next_++;
  }

  void finish(u64 number, std::optional<Stop> stop, u64 instructions) {
    const std::scoped_lock lock(mutex_);
    finished_.instructions += instructions;
    if (stop && number < end_) {
      end_ = number;
      stopped_ = {std::move(stop), instructions};
    }
    running_.erase(number);
    one_finished_.notify_all();
  }

  void await_earlier(u64 number) {
    std::unique_lock lock(mutex_);
    one_finished_.wait(lock, [&] { return *running_.begin() == number; });
  }

  const Launch& launch_;
  const Options& options_;
  std::mutex mutex_;
  std::condition_variable one_finished_;
  std::set<u64> running_;
  u64 next_ = 0;
  std::atomic<u64> end_;  ///< Workgroups from this one on no longer matter.
  Result finished_;
  Result stopped_;
};

}  // namespace

Result run(const Program& program, const Dispatch& dispatch, std::span<const Region> memory,
           const Options& options) {
  const Launch launch(program.decoded(), dispatch, memory);
  Dispatcher dispatcher(launch, options);
  const int wanted = options.threads > 0 ? options.threads : available_cores();
  const int threads = static_cast<int>(std::min<u64>(wanted, launch.workgroups));
  parallel_for(threads, threads, [&](int64_t /*thread*/) { dispatcher.work(); });
  return dispatcher.result();
}

}  // namespace pa::sim
