// Spreads the workgroups of a dispatch over threads, so that the result is that of running them in
// order on one.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

#include "sim/checks/observers.hpp"
#include "sim/core/workgroup.hpp"
#include "sim/sim.hpp"
#include "support/parallel.hpp"

namespace pa::sim {
namespace {

/// Instructions for the workgroups after the first with a watched stray, in all.
constexpr u64 budget_after_stray = 100'000'000;

/// One thread's observers: none for what `options` leaves off.
std::vector<std::unique_ptr<Observer>> make_observers(const Options& options) {
  std::vector<std::unique_ptr<Observer>> observers;
  observers.reserve(options.checks.size());
  for (const Check* check : options.checks) observers.push_back(check->make_observer());
  if (options.counts_clipped_loads) observers.push_back(make_clipped_load_counter());
  if (options.measures_coverage) observers.push_back(make_coverage_counter());
  if (options.trace > 0) observers.push_back(make_tracer(options.trace, options.traced_byte));
  if (options.watched_strays) observers.push_back(make_stray_meter(*options.watched_strays));
  return observers;
}

/// A workgroup that has run, perhaps ahead of its turn.
struct Attempt {
  std::unique_ptr<GlobalView> view;
  bool is_stale = false;
  std::optional<Stop> stop;
  u64 instructions = 0;
  Observed observed;
};

/// Hands out workgroups in rising order, and accepts their work in that order. No thread waits for
/// that: the one that ends the workgroup whose turn it is also accepts those that ended before it.
class Dispatcher {
 public:
  Dispatcher(const Launch& launch, const Options& options)
      : launch_(launch), options_(options), ledger_(launch) {
    result_.entry_pc = launch.entry_pc();
    if (options.measures_coverage) result_.has_run.resize(launch.code.instructions.size());
  }

  /// One thread's share.
  void work() {
    WorkgroupRunner runner(launch_, options_, make_observers(options_),
                           [this] { return is_over_.load(); });
    try {
      while (const std::optional<u64> number = take()) hand_in(runner, attempt(runner, *number));
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      end();
      throw;
    }
  }

  Result finish() {
    if (result_.stop) result_.clipped.clear();
    result_.race = ledger_.settle(options_.race_outcome);
    return std::move(result_);
  }

 private:
  std::optional<u64> take() {
    const std::scoped_lock lock(mutex_);
    if (is_over_ || next_ == launch_.workgroups) return std::nullopt;
    return next_++;
  }

  Attempt attempt(WorkgroupRunner& runner, u64 number) {
    Attempt made{std::make_unique<GlobalView>(launch_.memory, ledger_, number,
                                              [this, number] { return await_turn(number); })};
    try {
      if (number == turn_ || has_run_in_vain_) made.view->catch_up();
      made.stop = runner.run(*made.view);
      made.instructions = runner.instructions();
      made.observed = runner.observed();
    } catch (const StaleWork&) {
      made.is_stale = true;
    }
    return made;
  }

  void hand_in(WorkgroupRunner& runner, Attempt own) {
    std::unique_lock lock(mutex_);
    const u64 number = own.view->workgroup();
    waiting_.emplace(number, std::move(own));
    while (!is_over_ && waiting_.contains(turn_)) {
      Attempt next = std::move(waiting_.extract(turn_).mapped());
      lock.unlock();
      if (next.is_stale || !next.view->take_turn()) {
        has_run_in_vain_ = true;
        next = attempt(runner, turn_);
      }
      lock.lock();
      accept(std::move(next));
    }
  }

  void accept(Attempt done) {
    for (const u32 index : done.observed.instructions) result_.has_run[index] = true;
    for (const ClippedLoads& loads : done.observed.clipped)
      add_clipped_loads(loads, result_.clipped);
    if (done.observed.traced_store) result_.traced_store = std::move(done.observed.traced_store);
    if (!result_.strays.is_empty()) since_stray_ += done.instructions;
    if (since_stray_ > budget_after_stray) done.stop = {.kind = Stop::Kind::deadline};
    result_.strays.add(done.observed.strays);
    if (done.stop) {
      result_.stop = std::move(done.stop);
      result_.instructions = done.instructions;
      return end();
    }
    result_.instructions += done.instructions;
    ++turn_;
    turn_passed_.notify_all();
  }

  void end() {
    is_over_ = true;
    turn_passed_.notify_all();
  }

  bool await_turn(u64 number) {
    std::unique_lock lock(mutex_);
    turn_passed_.wait(lock, [&] { return turn_ == number || is_over_; });
    return !is_over_;
  }

  const Launch& launch_;
  const Options& options_;
  StoreLedger ledger_;  ///< Only the workgroup whose turn it is may touch it.
  std::mutex mutex_;
  std::condition_variable turn_passed_;
  u64 next_ = 0;
  u64 since_stray_ = 0;        ///< Instructions.
  std::atomic<u64> turn_ = 0;  ///< The lowest-numbered workgroup that has not been accepted.
  std::atomic<bool> is_over_ = false;
  /// Workgroups read what others write, so the rest do not run ahead.
  std::atomic<bool> has_run_in_vain_ = false;
  std::map<u64, Attempt> waiting_;
  Result result_;
};

}  // namespace

Result run(const Program& program, const Dispatch& dispatch, std::span<const Region> memory,
           const Options& options) {
  const Launch launch(program.decoded(), dispatch, memory);
  Dispatcher dispatcher(launch, options);
  const int wanted = options.threads > 0 ? options.threads : available_cores();
  const int threads = static_cast<int>(std::min<u64>(wanted, launch.workgroups));
  parallel_for(threads, threads, [&](int64_t /*thread*/) { dispatcher.work(); });
  return dispatcher.finish();
}

}  // namespace pa::sim
