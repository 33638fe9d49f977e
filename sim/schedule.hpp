#pragma once

#include <array>

namespace pa::sim {

/// The order of a workgroup's waves, and when their loads land. None is a model of the chip.
enum class Schedule {
  apart,     ///< Each wave runs alone to its next barrier, and loads land at once.
  paced,     ///< Waves take short turns, and a read of the LDS lands a little late.
  reverse,   ///< As `apart`, with the last wave first.
  late,      ///< As `paced`, with each load landing only at the wait that covers it.
  late_lds,  ///< The same for loads from memory into the LDS, and for no others.
};

inline constexpr std::array all_schedules{Schedule::apart, Schedule::paced, Schedule::reverse,
                                          Schedule::late, Schedule::late_lds};

}  // namespace pa::sim
