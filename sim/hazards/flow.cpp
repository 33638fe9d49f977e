#include "sim/hazards/flow.hpp"

#include <algorithm>

namespace pa::sim {

Flow::Flow(const Code& code) : target_(code.image.target) {
  const auto instructions = std::span(code.instructions).first(code.instructions.size() - 1);
  steps_.reserve(instructions.size());
  for (const Instruction& in : instructions) steps_.push_back({in, effects_of(in)});
  lowest_counts_.assign(steps_.size(), not_reached);

  const auto step_at = [&](i64 pc) -> const Step* {
    const auto found =
        std::ranges::lower_bound(steps_, pc, {}, [](const Step& step) { return i64{step.in.pc}; });
    return found != steps_.end() && found->in.pc == pc ? &*found : nullptr;
  };
  for (Step& step : steps_) {
    const bool is_last = &step == &steps_.back() || step.in.encoding == Encoding::undefined;
    if (!is_last && !step.has(never_goes_on)) step.next[0] = &step + 1;
    if (step.has(branches))
      step.next[1] = step_at(i64{step.in.pc} + step.in.size + i64{step.in.immediate} * 4);
  }
}

}  // namespace pa::sim
