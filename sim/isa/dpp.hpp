// Data-parallel primitives: source 0 comes from another lane.
#pragma once

#include "sim/core/host_cpu.hpp"
#include "sim/decode/instruction.hpp"

namespace pa::sim {

bool is_dpp_control(u32 control);

/// Moves the lanes of the register Instruction::immediate to reg::dpp_source, and then runs
/// Instruction::after_dpp on the lanes that DPP leaves enabled.
Handler dpp_handler(HostIsa isa);

/// Whether some lane of a DPP instruction keeps the old value of its destination, even if all are
/// active.
bool dpp_keeps_lanes(const Instruction& in);

}  // namespace pa::sim
