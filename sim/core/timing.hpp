// What each Schedule comes to. The figures of `paced` are fitted to hand-written kernels that are
// known to work on hardware. Longer turns break some of them, and so does a shorter or a much
// longer delay.
#pragma once

#include "sim/core/lanes.hpp"
#include "sim/schedule.hpp"

namespace pa::sim {

/// No wave runs for longer than this while another stands still, so that one which waits for
/// another in a loop lets it run.
constexpr u64 round_length = 16384;

/// A delay that only a wait ends.
constexpr u64 until_waited_for = UINT64_MAX / 2;

/// Delays are in instructions of the load's own wave, and a wait that covers it cuts them short.
struct Timing {
  u64 turn_length = round_length;
  bool last_wave_first = false;
  u64 lds_delay = 0;
  u64 memory_delay = 0;
  u64 memory_to_lds_delay = 0;
};

constexpr Timing timing_of(Schedule schedule) {
  switch (schedule) {
    case Schedule::paced:
      return {.turn_length = 4, .lds_delay = 8};
    case Schedule::reverse:
      return {.last_wave_first = true};
    case Schedule::late:
      return {.turn_length = 4,
              .lds_delay = until_waited_for,
              .memory_delay = until_waited_for,
              .memory_to_lds_delay = until_waited_for};
    case Schedule::late_lds:
      return {.turn_length = 4, .lds_delay = 8, .memory_to_lds_delay = until_waited_for};
    case Schedule::apart:
      break;
  }
  return {};
}

}  // namespace pa::sim
