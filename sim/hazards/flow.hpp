// A program's instructions with their effects, and the paths between them.
#pragma once

#include <vector>

#include "sim/decode/code.hpp"
#include "sim/decode/effects.hpp"
#include "sim/hazard.hpp"

namespace pa::sim {

struct Step {
  const Instruction& in;
  Effects effects;
  /// Where control can go next: on, and by a branch. Calls and computed jumps lead nowhere.
  std::array<const Step*, 2> next{};

  bool has(Trait trait) const { return in.opcode != nullptr && in.opcode->has(trait); }
};

/// How a walk came to a step.
struct Arrival {
  const Step& step;
  int count;     ///< What the visitor has counted on the way.
  int distance;  ///< In instructions.
};

class Flow {
 public:
  explicit Flow(const Code& code);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  Target target() const { return target_; }
  const std::vector<Step>& steps() const { return steps_; }

  /// Visits what can follow `start`, nearest first. `visit(arrival)` returns the count with which
  /// to go on, or nothing to end that path. A step is visited again only with a lower count.
  template <class Visit>
  void walk(const Step& start, Visit visit) {
    arrivals_.clear();
    leave({start, 0, 0}, 0);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows on the way.
    for (size_t i = 0; i < arrivals_.size(); ++i) {
      const Arrival arrival = arrivals_[i];
      if (const std::optional<int> count = visit(arrival)) leave(arrival, *count);
    }
    for (const Arrival& arrival : arrivals_) lowest_count(arrival.step) = not_reached;
  }

 private:
  static constexpr int not_reached = INT32_MAX;

  int& lowest_count(const Step& step) { return lowest_counts_[&step - steps_.data()]; }

  void leave(const Arrival& from, int count) {
    for (const Step* next : from.step.next) {
      if (next == nullptr || lowest_count(*next) <= count) continue;
      lowest_count(*next) = count;
      arrivals_.push_back({*next, count, from.distance + 1});
    }
  }

  Target target_;
  std::vector<Step> steps_;
  std::vector<int> lowest_counts_;
  std::vector<Arrival> arrivals_;
};

/// The first of `operands` that has some of `registers`, cut down to those.
template <size_t Size>
Registers overlap(const std::array<Registers, Size>& operands, Registers registers) {
  for (const Registers operand : operands) {
    if (const Registers both = operand & registers) return both;
  }
  return {};
}

}  // namespace pa::sim
