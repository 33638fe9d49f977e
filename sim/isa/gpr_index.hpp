// VGPR indexing, with which compilers index an array that lives in registers.
#pragma once

#include "sim/core/wave.hpp"

namespace pa::sim {

/// Executes `in` with M0's index added to the vector ALU operands that M0 names.
void execute_indexed(Wave& wave, const Instruction& in);

}  // namespace pa::sim
