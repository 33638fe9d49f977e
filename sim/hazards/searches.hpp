// The two searches for hazards.
#pragma once

#include "sim/hazards/flow.hpp"

namespace pa::sim {

/// Registers that are used before an s_waitcnt covers their load.
void find_missing_waits(Flow& flow, std::vector<Hazard>& found);

/// Instructions that follow another sooner than the ISA allows.
void find_short_wait_states(Flow& flow, std::vector<Hazard>& found);

/// `relation` goes between the names of the two instructions, and `ending` after them.
Hazard make_hazard(std::string kind, const Step& producer, const Arrival& user,
                   std::string_view relation, std::string_view ending);

}  // namespace pa::sim
