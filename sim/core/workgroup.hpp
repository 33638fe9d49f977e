// Runs workgroups one after another on one thread, in the same registers and LDS.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sim/core/fault.hpp"
#include "sim/core/observer.hpp"
#include "sim/core/wave.hpp"
#include "support/countdown.hpp"

namespace pa::sim {

class WorkgroupRunner {
 public:
  /// `is_abandoned` tells when an earlier workgroup has stopped, so that this one no longer
  /// matters.
  WorkgroupRunner(const Launch& launch, const Options& options,
                  std::vector<std::unique_ptr<Observer>> observers,
                  std::function<bool()> is_abandoned);
  WorkgroupRunner(const WorkgroupRunner&) = delete;
  WorkgroupRunner& operator=(const WorkgroupRunner&) = delete;

  /// Runs the workgroup of `view` until it ends, stops or is abandoned. Lets StaleWork through.
  std::optional<Stop> run(GlobalView& view);

  /// The wave instructions that the last run() executed.
  u64 instructions() const { return instructions_; }
  /// What the observers gathered in the last run().
  Observed observed();

 private:
  void reset();
  bool run_round();
  bool give_turns();
  void run_turn(Wave& wave);
  void take_on_mode(Mode mode);
  void step_slowly(Wave& wave);
  [[noreturn]] void stop_out_of_budget() const;
  Stop locate(const Fault& fault) const;

  const Options& options_;
  Timing timing_;
  std::function<bool()> is_abandoned_;
  std::vector<std::unique_ptr<Observer>> observers_;
  bool watched_ = false;  ///< Some observer watches instructions.
  Shared shared_;
  std::vector<std::unique_ptr<Wave>> waves_;

  std::optional<Countdown> time_left_;
  std::optional<u32> host_mode_;  ///< The MODE that this thread is set up for.
  u64 instructions_ = 0;
  u64 last_poll_ = 0;     ///< The count after the last turn that set Shared::polled.
  Wave* wave_ = nullptr;  ///< The last to run,
  const Instruction* current_ = nullptr;  ///< and where.
};

}  // namespace pa::sim
