#include "tests/repro/sim_kfd/script.hpp"

#include <cstdio>
#include <cstdlib>
#include <map>

#include <unistd.h>

namespace pa::sim_kfd {

Mishap mishap_at(int64_t launch) {
  const char* variable = std::getenv("SIM_KFD_EVENT");
  const std::string event = variable != nullptr ? variable : "";
  if (!event.ends_with('@' + std::to_string(launch))) return Mishap::none;
  const std::map<std::string, Mishap> mishaps{
      {"sram-ecc", Mishap::sram_ecc},
      {"dram-ecc", Mishap::dram_ecc},
      {"hang-recovery", Mishap::hang_recovery},
      {"trap", Mishap::trap},
      {"illegal-instruction", Mishap::illegal_instruction},
      {"too-much-lds", Mishap::too_much_lds},
      {"too-many-registers", Mishap::too_many_registers},
      {"bad-packet", Mishap::bad_packet},
      {"hang", Mishap::hang},
      {"fault-after-end", Mishap::fault_after_end},
      {"fault-during-copy", Mishap::fault_during_copy},
      {"copy-faults", Mishap::copy_faults},
  };
  const auto found = mishaps.find(event.substr(0, event.find('@')));
  if (found == mishaps.end()) give_up("there is no event " + event);
  return found->second;
}

void give_up(const std::string& why) {
  std::fprintf(stderr, "the simulated driver gives up: %s\n", why.c_str());
  _exit(99);
}

}  // namespace pa::sim_kfd
