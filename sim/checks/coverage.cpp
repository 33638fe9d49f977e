// Which instructions ran.

#include "sim/checks/observers.hpp"

namespace pa::sim {
namespace {

class CoverageCounter : public Observer {
  bool watches_instructions() const override { return true; }

  void workgroup_starts(Waves waves) override {
    const std::vector<Instruction>& code = waves.front()->shared.launch.code.instructions;
    code_ = code.data();
    has_run_.assign(code.size(), false);
    ran_.clear();
  }

  void instruction_starts(const Wave& /*wave*/, const Instruction& in) override {
    const auto index = static_cast<u32>(&in - code_);
    if (has_run_[index]) return;
    has_run_[index] = true;
    ran_.push_back(index);
  }

  void report(Observed& observed) override { observed.instructions = std::move(ran_); }

  const Instruction* code_ = nullptr;
  std::vector<bool> has_run_;
  std::vector<u32> ran_;
};

}  // namespace

std::unique_ptr<Observer> make_coverage_counter() { return make<CoverageCounter>(); }

}  // namespace pa::sim
