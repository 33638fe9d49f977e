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
  /// Both are called with the number of the workgroup that is running.
  struct Hooks {
    std::function<void(u64)> await_earlier;  ///< Returns when all lower-numbered ones are over.
    std::function<bool(u64)> is_abandoned;   ///< Whether a lower-numbered one has stopped.
  };

  WorkgroupRunner(const Launch& launch, const Options& options,
                  std::vector<std::unique_ptr<Observer>> observers, Hooks hooks);
  WorkgroupRunner(const WorkgroupRunner&) = delete;
  WorkgroupRunner& operator=(const WorkgroupRunner&) = delete;

  /// Runs workgroup `number` until it ends, stops or is abandoned.
  std::optional<Stop> run(u64 number);

  /// The wave instructions that the last run() executed.
  u64 instructions() const { return instructions_; }
  /// Adds what the observers have gathered.
  void report(Result& result) const;

 private:
  void reset();
  bool run_round();
  void run_turn(Wave& wave);
  void step_slowly(Wave& wave);
  [[noreturn]] void stop_out_of_budget() const;
  Stop locate(const Fault& fault) const;

  const Options& options_;
  Hooks hooks_;
  std::vector<std::unique_ptr<Observer>> observers_;
  bool watched_ = false;  ///< Some observer watches instructions.
  Shared shared_;
  std::vector<std::unique_ptr<Wave>> waves_;

  std::optional<Countdown> time_left_;
  u64 instructions_ = 0;
  u64 last_poll_ = 0;     ///< The count after the last turn that set Shared::polled.
  Wave* wave_ = nullptr;  ///< The last to run,
  const Instruction* current_ = nullptr;  ///< and where.
};

}  // namespace pa::sim
