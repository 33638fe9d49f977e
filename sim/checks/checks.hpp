// The observers behind Checks and Options::trace.
#pragma once

#include <memory>
#include <vector>

#include "sim/core/observer.hpp"

namespace pa::sim {

std::unique_ptr<Observer> make_lds_race_check();
std::unique_ptr<Observer> make_lds_range_check();
std::unique_ptr<Observer> make_barrier_check();
std::unique_ptr<Observer> make_read_only_check();
std::unique_ptr<Observer> make_clipped_load_counter();
std::unique_ptr<Observer> make_tracer(int length);

/// One thread's observers: none for what `options` leaves off.
inline std::vector<std::unique_ptr<Observer>> make_observers(const Options& options) {
  std::vector<std::unique_ptr<Observer>> observers;
  if (options.checks.lds_range) observers.push_back(make_lds_range_check());
  if (options.checks.lds_races) observers.push_back(make_lds_race_check());
  if (options.checks.barriers) observers.push_back(make_barrier_check());
  if (options.checks.read_only_writes) observers.push_back(make_read_only_check());
  if (options.checks.clipped_loads) observers.push_back(make_clipped_load_counter());
  if (options.trace > 0) observers.push_back(make_tracer(options.trace));
  return observers;
}

}  // namespace pa::sim
