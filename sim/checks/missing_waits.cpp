// An instruction reads a register whose load is still in flight, and so gets its old value.
#include <fmt/format.h>

#include "sim/checks/observers.hpp"
#include "sim/core/fault.hpp"

namespace pa::sim {
namespace {

class MissingWaitCheck : public Observer {
  bool watches_instructions() const override { return true; }

  void instruction_starts(const Wave& wave, const Instruction& in) override {
    for (const Registers read : effects_of(in).reads) {
      const Instruction* load = wave.loads.load_into(read);
      if (load == nullptr) continue;
      found(missing_wait_check,
            fmt::format("read of {}, which {} at pc {:#x} loads, before a wait covers it",
                        name_of(read & result_of(*load)), name_of(*load), load->pc));
    }
  }
};

}  // namespace

const Check missing_wait_check{"waits", "missing-wait", Check::Harm::race, make<MissingWaitCheck>};

}  // namespace pa::sim
