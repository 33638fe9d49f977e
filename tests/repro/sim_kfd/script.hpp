// What a test has asked to go wrong, in SIM_KFD_EVENT=E@K. K counts the launches of the case's
// kernels, from 0.
#pragma once

#include <cstdint>
#include <string>

namespace pa::sim_kfd {

enum class Mishap {
  none,
  // In place of launch K:
  sram_ecc,
  dram_ecc,
  hang_recovery,
  trap,
  illegal_instruction,
  too_much_lds,
  too_many_registers,
  bad_packet,
  hang,
  // Launch K faults as usual, but seems to end well, and the fault is reported:
  fault_after_end,    ///< A moment later.
  fault_during_copy,  ///< When the runtime next runs a kernel of its own, to copy or fill.
  // The runtime's first kernel of its own after K launches:
  copy_faults,
};

/// E is the name of a Mishap, with hyphens.
Mishap mishap_at(int64_t launch);

/// Ends the process. For what a GPU could do and this driver cannot.
[[noreturn]] void give_up(const std::string& why);

}  // namespace pa::sim_kfd
