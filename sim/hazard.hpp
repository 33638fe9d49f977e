// Places where code counts on timing that the ISA does not promise. They are found from the code
// alone, along every path, whether or not an input can take it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/sim.hpp"

namespace pa::sim {

struct Hazard {
  /// One of the two instructions.
  struct Site {
    uint32_t pc = 0;
    std::string opcode;  ///< The same whatever the operands and the encoding.
    uint64_t bits = 0;
  };

  std::string kind;
  Site producer;
  Site user;         ///< The one that comes too soon.
  int distance = 0;  ///< In instructions, along the shortest path: 1 for the next.
  std::string text;  ///< One sentence.
};

struct Hazards {
  std::vector<Hazard> found;  ///< By the address of the user, then of the producer.
  int64_t passed_over = 0;    ///< Instructions whose registers are not known.
};

Hazards find_hazards(const Program& program);

}  // namespace pa::sim
