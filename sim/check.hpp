// The table of checks that hardware cannot make. Each costs nothing while it is off.
#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "sim/schedule.hpp"

namespace pa::sim {

class Observer;

struct Check {
  /// What a chip would come to, if it went on.
  enum class Harm { crash, hang, race, clobber };

  std::string_view name;   ///< As `--sim-checks` takes it.
  std::string_view fault;  ///< The kind of fault that a record gives for what it finds.
  Harm harm;
  std::unique_ptr<Observer> (*make_observer)();
};

extern const Check lds_race_check;
extern const Check lds_range_check;
extern const Check barrier_check;
extern const Check read_only_check;

/// Only explains what went wrong under Schedule::late, so `--sim-checks` does not take it.
extern const Check missing_wait_check;

/// Commands list them in this order, and cell ids follow from it, so a new one goes last.
inline constexpr std::array all_checks{&lds_race_check, &lds_range_check, &barrier_check,
                                       &read_only_check};

/// Those that a sound kernel passes, when its verdicts come from the schedule `own`. One that
/// counts on pace has races in its LDS by design.
inline std::vector<const Check*> checks_for(Schedule own) {
  std::vector<const Check*> checks(all_checks.begin(), all_checks.end());
  if (own == Schedule::paced) std::erase(checks, &lds_race_check);
  return checks;
}

}  // namespace pa::sim
