// The observers that stop nothing, and the way to make one that does.
#pragma once

#include <memory>

#include "sim/core/observer.hpp"

namespace pa::sim {

std::unique_ptr<Observer> make_clipped_load_counter();
std::unique_ptr<Observer> make_coverage_counter();
std::unique_ptr<Observer> make_tracer(int length, std::optional<u64> traced_byte);
std::unique_ptr<Observer> make_stray_meter(Hull watched);

/// `all` is sorted by region. The first load is the one at the lowest pc.
void add_clipped_loads(const ClippedLoads& loads, std::vector<ClippedLoads>& all);

/// For Check::make_observer.
template <class Type>
std::unique_ptr<Observer> make() {
  return std::make_unique<Type>();
}

}  // namespace pa::sim
